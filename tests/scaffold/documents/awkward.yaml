# Names and texts that would be code if they were pasted into Python, SQL, HTML or JavaScript.
openapi: 3.0.3
info:
  title: <script>document.title = "run"</script> """ \N {{ 7 * 7 }}
  description: </template><img src=x> 'quoted' ${x} `y` \
  version: "1\"'"
paths:
  /classes:
    get:
      summary: 'Ends with a quote """ and \ "'
      parameters:
        - {name: class, in: query, schema: {$ref: "#/components/schemas/None"}}
        - {name: due-date, in: query, schema: {type: string}}
        - {name: db, in: query, schema: {type: integer}}
        - {name: $top, in: query, schema: {type: integer}}
      responses:
        "200":
          description: All
          content:
            application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Field"}}}
        default: {description: Refused}
    post:
      requestBody: &body
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Field"}}}
      responses: &one
        "200":
          description: One
          content: {application/json: {schema: {$ref: "#/components/schemas/Field"}}}
        default: {description: Refused}
  /classes/{class-id}:
    parameters: [{name: class-id, in: path, required: true, schema: {type: string}}]
    get: {responses: *one}
    put: {requestBody: *body, responses: *one}
    delete: {responses: &gone {"204": {description: Gone}, default: {description: Refused}}}
  /select:
    post: {requestBody: *body, responses: *one}
  /select/{from}:
    parameters: [{name: from, in: path, required: true, schema: {type: string}}]
    get: {responses: *one}
  /records:
    post: {requestBody: *body, responses: *one}
  /records/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: string}}]
    delete: {responses: *gone}
components:
  schemas:
    None:
      type: string
      enum: ["it's", 'say "hi"', "</select><b>bold</b>", "back\\slash", "'); DROP TABLE classes; --"]
    Field:
      type: object
      required: [name]
      properties:
        _id: {type: string, readOnly: true}
        name: {type: string, description: "<i>not italic</i>"}
        class: {$ref: "#/components/schemas/None"}
        model_config: {type: string, default: "\"'\n</script>"}
        due-date: {type: string}
        due_date: {type: string}
        "a \"b\" 'c' </script>": {type: string}
        __proto__: {type: string}
        constructor: {type: string}
        str: {type: string}
        list: {type: array, items: {type: string}}
        json: {type: boolean}
        db: {type: integer}
        2nd: {type: number}
        名前: {type: string}
