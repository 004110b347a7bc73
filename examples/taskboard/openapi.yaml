openapi: 3.0.3
info:
  title: Task board
  description: What the team has to do, is doing and has done.
  version: 1.0.0
paths:
  /tasks:
    get:
      operationId: listTasks
      summary: List the tasks, oldest first
      parameters:
        - name: status
          in: query
          description: Only tasks in this status
          schema:
            $ref: "#/components/schemas/Status"
      responses:
        "200":
          description: The tasks
          content:
            application/json:
              schema:
                type: array
                items:
                  $ref: "#/components/schemas/Task"
        "422":
          $ref: "#/components/responses/Invalid"
    post:
      operationId: createTask
      summary: Add a task
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/NewTask"
      responses:
        "201":
          $ref: "#/components/responses/Task"
        "422":
          $ref: "#/components/responses/Invalid"
  /tasks/{taskId}:
    parameters:
      - name: taskId
        in: path
        required: true
        schema:
          type: integer
    get:
      operationId: getTask
      summary: Show a task
      responses:
        "200":
          $ref: "#/components/responses/Task"
        "404":
          $ref: "#/components/responses/NotFound"
    patch:
      operationId: updateTask
      summary: Change some fields of a task
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/TaskChanges"
      responses:
        "200":
          $ref: "#/components/responses/Task"
        "404":
          $ref: "#/components/responses/NotFound"
        "422":
          $ref: "#/components/responses/Invalid"
    delete:
      operationId: deleteTask
      summary: Delete a task
      responses:
        "204":
          description: The task is gone
        "404":
          $ref: "#/components/responses/NotFound"
components:
  responses:
    Task:
      description: The task
      content:
        application/json:
          schema:
            $ref: "#/components/schemas/Task"
    NotFound:
      description: There is no such task
    Invalid:
      description: The request is not valid
  schemas:
    Status:
      type: string
      enum: [todo, doing, done]
    Title:
      type: string
      minLength: 1
      maxLength: 200
    Notes:
      type: string
      maxLength: 2000
    NewTask:
      type: object
      required: [title]
      properties:
        title:
          $ref: "#/components/schemas/Title"
        notes:
          $ref: "#/components/schemas/Notes"
        status:
          allOf:
            - $ref: "#/components/schemas/Status"
          default: todo
    TaskChanges:
      type: object
      properties:
        title:
          $ref: "#/components/schemas/Title"
        notes:
          $ref: "#/components/schemas/Notes"
        status:
          $ref: "#/components/schemas/Status"
    Task:
      type: object
      required: [id, title, status, createdAt]
      properties:
        id:
          type: integer
          readOnly: true
        title:
          $ref: "#/components/schemas/Title"
        notes:
          $ref: "#/components/schemas/Notes"
        status:
          $ref: "#/components/schemas/Status"
        createdAt:
          type: string
          format: date-time
          readOnly: true
