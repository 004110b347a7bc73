openapi: 3.1.0
info: {title: Projects, version: "1"}
servers: [{url: /v1}]
paths:
  /projects:
    get:
      parameters:
        - {name: offset, in: query, schema: {type: integer, minimum: 0}}
        - {name: limit, in: query, schema: {type: integer, default: 5, maximum: 50}}
      responses:
        "200":
          description: A page
          content:
            application/json:
              schema:
                type: object
                properties:
                  items: {type: array, items: {$ref: "#/components/schemas/Project"}}
                  total: {type: integer}
    post:
      requestBody: &project
        description: A project
        content: {application/json: {schema: {$ref: "#/components/schemas/Project"}}}
      responses: {"201": *project}
  /projects/{id}:
    get:
      parameters: [{name: id, in: path, required: true, schema: {type: string}}]
      responses: {"200": *project, "404": {description: Unknown}}
  /projects/{projectId}/tickets:
    parameters: [&parent {name: projectId, in: path, required: true, schema: {type: string}}]
    get:
      responses:
        "200":
          description: Its tickets
          content:
            application/json:
              schema: {type: array, items: {$ref: "#/components/schemas/Ticket"}}
        "404": {description: Unknown}
    post:
      requestBody: &ticket
        description: A ticket
        content: {application/json: {schema: {$ref: "#/components/schemas/Ticket"}}}
      responses: {"201": *ticket, "404": {description: Unknown}}
  /projects/{projectId}/tickets/{ticketId}:
    parameters: [*parent, {name: ticketId, in: path, required: true, schema: {type: integer}}]
    get:
      responses: {"200": *ticket, "404": {description: Unknown}}
    put:
      requestBody: *ticket
      responses: {"200": *ticket, "404": {description: Unknown}}
    delete:
      responses: {"204": {description: Gone}, "404": {description: Unknown}}
  /audit:
    get:
      security: [{token: []}]
      responses: {"200": {description: The log}}
components:
  securitySchemes:
    token: {type: http, scheme: bearer}
  schemas:
    Project:
      type: object
      required: [id, name, code, secret]
      properties:
        id: {type: string, format: uuid, readOnly: true}
        name: {type: string, maxLength: 60}
        code: {type: string, pattern: "^[A-Z]{3}-[0-9]{2}$"}
        secret: {type: string, writeOnly: true}
    Ticket:
      type: object
      required: [title, project_id]
      properties:
        id: {type: integer}
        project_id: {type: string}
        title: {type: string}
        points: {type: integer, minimum: 1, maximum: 8}
        state: {type: string, enum: [open, closed]}
        due: {type: [string, "null"], format: date-time}
        labels: {type: array, items: {type: string}}
