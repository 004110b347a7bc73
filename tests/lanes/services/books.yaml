openapi: 3.0.3
info: {title: Books, version: "1"}
paths:
  /authors:
    post:
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/Author"}}}
      responses: {"201": {description: Stored}}
  /authors/{authorId}:
    get:
      parameters: [{name: authorId, in: path, required: true, schema: {type: string}}]
      responses:
        "200":
          description: The author
          content:
            application/json:
              schema: {properties: {data: {$ref: "#/components/schemas/Author"}}}
  /books:
    get:
      responses:
        "200":
          description: Every book
          content:
            application/json:
              schema:
                properties: {data: {type: array, items: {$ref: "#/components/schemas/Book"}}}
    post:
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/Book"}}}
      responses: {"201": {description: Stored at its Location}}
  /books/{bookId}:
    delete:
      parameters: [{name: bookId, in: path, required: true, schema: {type: integer}}]
      responses: {"204": {description: Gone}}
components:
  schemas:
    Author:
      type: object
      required: [id, name]
      properties: {id: {type: integer}, name: {type: string}}
    Book:
      type: object
      required: [title, authorId]
      properties:
        id: {type: integer, readOnly: true}
        title: {type: string}
        authorId: {type: integer}
