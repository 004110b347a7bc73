# OpenAPI 3.0: a path prefix, three levels, three kinds of id, an envelope, an error schema.
openapi: 3.0.3
info: {title: Issue tracker, version: 2.1.0}
paths:
  /api/v1/health:
    get:
      responses:
        "200":
          description: Up
          content:
            application/json:
              schema:
                type: object
                required: [status, version]
                properties:
                  status: {type: string, enum: [degraded, UP]}
                  version: {type: string}
  /api/v1/projects:
    get:
      parameters:
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 50, default: 10}}
        - {name: offset, in: query, schema: {type: integer, minimum: 0, default: 0}}
        - {name: archived, in: query, schema: {type: boolean, default: false}}
      responses:
        "200":
          description: A page
          content:
            application/json:
              schema:
                type: object
                required: [items, total, limit, offset]
                properties:
                  items: {type: array, items: {$ref: "#/components/schemas/Project"}}
                  total: {type: integer}
                  limit: {type: integer}
                  offset: {type: integer}
        "400": &error
          description: Refused
          content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
    post:
      requestBody: &project-in
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Project"}}}
      responses:
        "201":
          description: Created
          headers: {Location: {required: true, schema: {type: string}}}
          content: {application/json: {schema: {$ref: "#/components/schemas/Project"}}}
        "400": *error
  /api/v1/projects/{projectId}:
    parameters:
      - &project-id {name: projectId, in: path, required: true, schema: {type: string, format: uuid}}
    get:
      responses: &project-out
        "200":
          description: The project
          content: {application/json: {schema: {$ref: "#/components/schemas/Project"}}}
        "400": *error
        "404": *error
    put: {requestBody: *project-in, responses: *project-out}
    delete:
      responses: &gone {"204": {description: Gone}, "404": *error}
  /api/v1/projects/{projectId}/issues:
    parameters: [*project-id]
    get:
      parameters:
        - name: labels
          in: query
          explode: false
          schema: {type: array, items: {type: string}}
        - {name: priority, in: query, schema: {type: integer, enum: [1, 2, 3]}}
      responses:
        "200":
          description: The issues
          content:
            application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Issue"}}}
        "400": *error
        "404": *error
    post:
      requestBody:
        required: true
        content:
          application/json:
            schema: {allOf: [{$ref: "#/components/schemas/IssueFields"}, {required: [title]}]}
      responses:
        "201": &issue
          description: The issue
          content: {application/json: {schema: {$ref: "#/components/schemas/Issue"}}}
        "404": *error
        "422": *error
  /api/v1/projects/{projectId}/issues/{issueId}:
    parameters:
      - *project-id
      - &issue-id {name: issueId, in: path, required: true, schema: {type: integer, minimum: 1}}
    get:
      responses: {"200": *issue, "404": *error}
    patch:
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/IssueFields"}}}
      responses: {"200": *issue, "404": *error, "422": *error}
    delete:
      responses: {"200": *issue, "404": *error}
  /api/v1/projects/{projectId}/issues/{issueId}/comments:
    parameters: [*project-id, *issue-id]
    get:
      responses:
        "200":
          description: The comments
          content:
            application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Comment"}}}
        "404": *error
    post:
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Comment"}}}
      responses:
        "201":
          description: The comment
          content: {application/json: {schema: {$ref: "#/components/schemas/Comment"}}}
        "400": *error
        "404": *error
  /api/v1/projects/{projectId}/issues/{issueId}/comments/{id}:
    parameters:
      - *project-id
      - *issue-id
      - {name: id, in: path, required: true, schema: {type: string, pattern: "^[0-9a-f]{24}$"}}
    delete: {responses: *gone}
components:
  schemas:
    Error:
      type: object
      required: [error]
      additionalProperties: false
      properties:
        error:
          type: object
          required: [code, message]
          properties:
            code: {type: string, enum: [invalid_request, not_found]}
            message: {type: string}
    Project:
      type: object
      additionalProperties: false
      required: [id, name, code, created_at, updated_at]
      properties:
        id: {type: string, format: uuid, readOnly: true}
        name: {type: string, minLength: 1, maxLength: 30}
        code: {type: string, pattern: "^[A-Z]{2,4}-\\d{2}$", description: As in AB-12}
        archived: {type: boolean, default: false}
        budget: {type: number, minimum: 0, exclusiveMinimum: true, nullable: true}
        homepage: {type: string, format: uri}
        owner:
          type: object
          required: [email]
          properties:
            email: {type: string, format: email}
            seats: {type: integer, format: int32, default: 1}
        created_at: {type: string, format: date-time, readOnly: true}
        updated_at: {type: string, format: date-time, readOnly: true}
    IssueFields:
      type: object
      properties:
        title: {type: string}
        priority: {type: integer, enum: [1, 2, 3], default: 2}
        labels: {type: array, uniqueItems: true, maxItems: 5, items: {type: string, maxLength: 20}}
        due: {type: string, format: date, nullable: true}
        closed: {type: boolean}
    Issue:
      allOf:
        - $ref: "#/components/schemas/IssueFields"
        - type: object
          required: [id, projectId, title, closed]
          properties:
            id: {type: integer}
            projectId: {type: string, format: uuid}
    Comment:
      type: object
      required: [id, issueId, body]
      properties:
        id: {type: string, pattern: "^[0-9a-f]{24}$", readOnly: true}
        issueId: {type: integer, readOnly: true}
        body: {type: string, minLength: 1}
