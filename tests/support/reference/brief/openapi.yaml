openapi: 3.0.3
info: {title: Chores, version: 1.0.0}
paths:
  /health:
    get:
      responses:
        "200": {description: The service is up}
  /tasks:
    get:
      responses:
        "200":
          description: Every task, oldest first
          content:
            application/json:
              schema: {type: array, items: {$ref: "#/components/schemas/Task"}}
    post:
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/NewTask"}
      responses:
        "201": {$ref: "#/components/responses/Task"}
        "400": {$ref: "#/components/responses/Error"}
  /tasks/{taskId}:
    parameters:
      - {name: taskId, in: path, required: true, schema: {type: integer}}
    get:
      responses:
        "200": {$ref: "#/components/responses/Task"}
        "404": {$ref: "#/components/responses/Error"}
    patch:
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Fields"}
      responses:
        "200": {$ref: "#/components/responses/Task"}
        "400": {$ref: "#/components/responses/Error"}
        "404": {$ref: "#/components/responses/Error"}
    delete:
      responses:
        "204": {description: The task is gone}
        "404": {$ref: "#/components/responses/Error"}
components:
  responses:
    Task:
      description: The task
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Task"}
    Error:
      description: What was wrong
      content:
        application/json:
          schema: {type: object, required: [error], properties: {error: {type: string}}}
  schemas:
    Fields:
      type: object
      properties:
        title: {type: string, minLength: 1, maxLength: 200}
        notes: {type: string}
        priority: {type: string, enum: [low, normal, high]}
        done: {type: boolean}
    NewTask:
      allOf:
        - $ref: "#/components/schemas/Fields"
        - {type: object, required: [title]}
    Task:
      allOf:
        - $ref: "#/components/schemas/Fields"
        - type: object
          required: [id, title, notes, priority, done]
          properties:
            id: {type: integer, readOnly: true}
