openapi: 3.0.3
info: {title: Task board, version: "1"}
paths:
  /tasks:
    get:
      responses:
        "200":
          description: The tasks
          content:
            application/json:
              schema: {type: array, items: {$ref: "#/components/schemas/Task"}}
    post:
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Task"}
      responses:
        "201":
          description: The new task
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Task"}
components:
  schemas:
    Task:
      type: object
      required: [title]
      properties:
        id: {type: integer, readOnly: true}
        title: {type: string}
