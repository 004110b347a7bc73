# OpenAPI 3.1: null types, a key that clients choose, numbered pages, summaries, missing operations.
openapi: 3.1.0
info: {title: Shop, version: "1"}
paths:
  /ping:
    get:
      responses:
        "200": {description: Up, content: {text/plain: {schema: {type: string}}}}
  /products/:
    get:
      parameters:
        - {name: page, in: query, schema: {type: integer, minimum: 1}}
        - {name: per_page, in: query, schema: {type: integer, minimum: 1, maximum: 5}}
        - name: colour
          in: query
          schema: {anyOf: [{$ref: "#/components/schemas/Colour"}, {type: "null"}]}
      responses:
        "200":
          description: A page
          headers: {X-Total-Count: {required: true, schema: {type: integer}}}
          content:
            application/json:
              schema:
                type: object
                required: [data, meta]
                properties:
                  data: {type: array, items: {$ref: "#/components/schemas/ProductSummary"}}
                  meta:
                    type: object
                    required: [page, totalPages, hasMore]
                    properties:
                      page: {type: integer}
                      totalPages: {type: integer}
                      hasMore: {type: boolean}
        "422": &invalid
          description: Invalid
          content: {application/json: {schema: {$ref: "#/components/schemas/Invalid"}}}
    post:
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Product"}}}
      responses:
        "201": &product
          description: The product
          content: {application/json: {schema: {$ref: "#/components/schemas/Product"}}}
        "409": &problem
          description: A problem
          content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
        "422": *invalid
  /products/{sku}:
    parameters: [{name: sku, in: path, required: true, schema: {type: string}}]
    get:
      responses: {"200": *product, "404": *problem}
    patch:
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              minProperties: 1
              additionalProperties: false
              properties:
                name: {type: string}
                price: {type: number, minimum: 0, maximum: 9999.5}
                note: {type: [string, "null"]}
      responses: {"200": *product, "404": *problem, "422": *invalid}
    delete:
      responses:
        "200":
          description: Gone
          content:
            application/json:
              schema: {type: object, required: [deleted], properties: {deleted: {type: boolean}}}
        "404": *problem
  /customers:
    post:
      requestBody: &customer
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Customer"}}}
      responses:
        "201": &customer-out
          description: The customer
          content: {application/json: {schema: {$ref: "#/components/schemas/Customer"}}}
        "422": *invalid
  /customers/{customer_id}:
    parameters: [{name: customer_id, in: path, required: true, schema: {type: integer}}]
    get:
      responses: {"200": *customer-out, "404": {description: Unknown}}
    put:
      requestBody: *customer
      responses: {"204": {description: Saved}, "404": {description: Unknown}, "422": *invalid}
components:
  schemas:
    Colour: {enum: [red, green, blue]}
    Product:
      type: object
      required: [sku, name, price]
      properties:
        sku: {type: string, pattern: "^[a-z0-9]{3,12}$"}
        name: {type: string}
        price: {type: number, minimum: 0, maximum: 9999.5}
        colour: {anyOf: [{$ref: "#/components/schemas/Colour"}, {type: "null"}], default: null}
        note: {type: [string, "null"]}
        packSize: {type: integer, exclusiveMinimum: 0, multipleOf: 6}
        kind: {const: product}
        stock: {type: object, additionalProperties: {type: integer, minimum: 0}}
        variants:
          type: array
          default: []
          items:
            type: object
            required: [size]
            additionalProperties: false
            properties: {size: {type: string}, weight: {type: number}}
    ProductSummary:
      type: object
      required: [sku, name]
      additionalProperties: false
      properties: {sku: {type: string}, name: {type: string}}
    Customer:
      type: object
      required: [id, email, password]
      properties:
        id: {type: integer, readOnly: true}
        email: {type: string, format: email}
        password: {type: string, minLength: 8, writeOnly: true}
        seenAt: {type: [string, "null"], format: date-time}
        settings: {type: object}
    Invalid:
      type: object
      properties:
        detail:
          type: array
          items:
            type: object
            required: [loc, msg, type]
            properties:
              loc: {type: array, items: {anyOf: [{type: string}, {type: integer}]}}
              msg: {type: string}
              type: {type: string}
    Problem:
      type: object
      required: [type, title, status]
      properties:
        type: {type: string, format: uri}
        title: {type: string}
        status: {type: integer}
        detail: {type: string}
