openapi: 3.1.0
info:
  title: Flux Streams tables
  version: "1"
  description: Lookups, scans and live changes of an application's exposed tables. Every instance answers for the whole table.
servers:
  - url: http://127.0.0.1:8080
paths:
  /tables:
    get:
      operationId: listTables
      summary: The exposed tables that the caller may read
      responses:
        "200":
          description: The tables, by name
          content:
            application/json:
              schema: { type: array, items: { $ref: "#/components/schemas/Table" } }
        "503": { $ref: "#/components/responses/Later" }
        default: { $ref: "#/components/responses/Problem" }
  /tables/{name}/rows/{key}:
    get:
      operationId: getRow
      summary: The row of a key; for a windowed table, a page of its windows; for an index, a page of the rows with that value
      parameters:
        - $ref: "#/components/parameters/name"
        - name: key
          in: path
          required: true
          description: The key as rows show it, without the quotes of a string
          schema: { type: string }
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/until"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
        - $ref: "#/components/parameters/stale"
        - $ref: "#/components/parameters/after"
      responses:
        "200":
          description: The row, or the page
          content:
            application/json:
              schema:
                oneOf:
                  - $ref: "#/components/schemas/Row"
                  - $ref: "#/components/schemas/Page"
        "404": { $ref: "#/components/responses/Problem" }
        "503": { $ref: "#/components/responses/Later" }
        default: { $ref: "#/components/responses/Problem" }
  /tables/{name}/rows:
    get:
      operationId: scanRows
      summary: A page of rows, in the order of the serialized keys
      parameters:
        - $ref: "#/components/parameters/name"
        - $ref: "#/components/parameters/keys"
        - $ref: "#/components/parameters/prefix"
        - $ref: "#/components/parameters/from"
        - $ref: "#/components/parameters/to"
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/until"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
        - $ref: "#/components/parameters/stale"
        - $ref: "#/components/parameters/after"
      responses:
        "200":
          description: The page
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Page" }
        "429": { $ref: "#/components/responses/Later" }
        "503": { $ref: "#/components/responses/Later" }
        default: { $ref: "#/components/responses/Problem" }
  /tables/{name}/changes:
    get:
      operationId: followChanges
      summary: The current rows and then every change, as server-sent events
      parameters:
        - $ref: "#/components/parameters/name"
        - $ref: "#/components/parameters/keys"
        - $ref: "#/components/parameters/prefix"
        - $ref: "#/components/parameters/from"
        - $ref: "#/components/parameters/to"
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/until"
        - $ref: "#/components/parameters/after"
        - { name: snapshot, in: query, description: Whether to begin with the current rows, schema: { type: boolean, default: true } }
        - { name: resume, in: query, description: An event's id to continue from, schema: { type: string } }
        - { name: Last-Event-ID, in: header, description: Takes precedence over resume, schema: { type: string } }
      responses:
        "200":
          description: |
            Events without end. `reset` ({"reason"}) clears the client's rows and opens a snapshot; `upsert` has a Row;
            `delete` has its key and window; `ready` ends a snapshot or a catch-up; `progress` is a heartbeat. A token
            that cannot be used gives a `reset`. `unreadable` has the key and window, if they are known, of a row that
            cannot be decoded. `failure` has a Problem and ends the stream; reconnect only if its status is 503.
          content:
            text/event-stream:
              schema: { type: string }
        "429": { $ref: "#/components/responses/Later" }
        "503": { $ref: "#/components/responses/Later" }
        default: { $ref: "#/components/responses/Problem" }
  /changes:
    get:
      operationId: followTables
      summary: The events of several tables on one connection, with one resume token
      description: |
        It gives 403 unless the server allows it.
        It also takes the parameters of followChanges. Each holds for all the tables, unless it is given again after a
        table's name and a dot, as in `orders.prefix`.
      parameters:
        - name: table
          in: query
          required: true
          schema: { type: array, minItems: 1, maxItems: 32, uniqueItems: true, items: { type: string } }
        - { name: resume, in: query, description: An event's id to continue from, schema: { type: string } }
        - { name: Last-Event-ID, in: header, description: Takes precedence over resume, schema: { type: string } }
      responses:
        "200":
          description: The events of followChanges. The data of each but `failure` also has `table`, the table's name
          content:
            text/event-stream:
              schema: { type: string }
        "429": { $ref: "#/components/responses/Later" }
        "503": { $ref: "#/components/responses/Later" }
        default: { $ref: "#/components/responses/Problem" }
  /tables/{name}/location:
    get:
      operationId: locateKey
      summary: Where the declared partitioner, or else Kafka's default one, puts a key
      parameters:
        - $ref: "#/components/parameters/name"
        - { name: key, in: query, required: true, schema: { type: string } }
      responses:
        "200":
          description: The partition and who keeps it
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Location" }
        default: { $ref: "#/components/responses/Problem" }
  /instances:
    get:
      operationId: listInstances
      summary: The instances, as of the last rebalance
      responses:
        "200":
          description: The instances
          content:
            application/json:
              schema: { type: array, items: { $ref: "#/components/schemas/Instance" } }
        default: { $ref: "#/components/responses/Problem" }
  /topology:
    get:
      operationId: describeTopology
      summary: The stages, operators, stores and topics
      responses:
        "200":
          description: The topology
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Topology" }
        default: { $ref: "#/components/responses/Problem" }
  /health/live:
    get:
      operationId: checkLiveness
      summary: Whether this instance has neither failed nor stopped
      responses:
        "200": { $ref: "#/components/responses/Health" }
        "503": { $ref: "#/components/responses/Health" }
  /health/ready:
    get:
      operationId: checkReadiness
      summary: Whether this instance has all its state and is not stuck
      responses:
        "200": { $ref: "#/components/responses/Health" }
        "503": { $ref: "#/components/responses/Health" }
  /metrics:
    get:
      operationId: scrapeMetrics
      summary: Prometheus text, if the application has a registry for it
      responses:
        "200":
          description: The metrics
          content:
            text/plain:
              schema: { type: string }
        default: { $ref: "#/components/responses/Problem" }
  /client.js:
    get:
      operationId: getClientModule
      summary: A JavaScript module that keeps live copies of tables
      responses:
        "200":
          description: The module
          content:
            text/javascript:
              schema: { type: string }
  /client.d.ts:
    get:
      operationId: getClientTypes
      summary: The module's TypeScript types
      responses:
        "200":
          description: The declarations
          content:
            text/plain:
              schema: { type: string }
components:
  parameters:
    name: { name: name, in: path, required: true, description: An exposed table, schema: { type: string } }
    keys:
      name: key
      in: query
      description: Keys, added to what prefix, from and to select if those are given; 256 at most by default
      schema: { type: array, items: { type: string } }
    prefix: { name: prefix, in: query, description: What keys begin with, schema: { type: string } }
    from: { name: from, in: query, description: The lowest key, schema: { type: string } }
    to: { name: to, in: query, description: The key to stop before, schema: { type: string } }
    since:
      name: since
      in: query
      description: The earliest start of a window, in epoch milliseconds or ISO-8601 with an offset
      schema: { type: string }
    until: { name: until, in: query, description: The start of a window to stop before, schema: { type: string } }
    limit: { name: limit, in: query, schema: { type: integer, minimum: 1, maximum: 10000, default: 100 } }
    cursor: { name: cursor, in: query, description: The next of the previous page, schema: { type: string } }
    after:
      name: after
      in: query
      description: Tokens of receipts. The answer waits until their records have taken effect in the table
      schema: { type: array, maxItems: 128, items: { type: string } }
    stale: { name: stale, in: query, description: Lets a standby answer, schema: { type: boolean, default: false } }
  responses:
    Problem:
      description: A refusal
      content:
        application/problem+json:
          schema: { $ref: "#/components/schemas/Problem" }
    Later:
      description: A refusal that may not last
      headers:
        Retry-After:
          schema: { type: integer }
      content:
        application/problem+json:
          schema: { $ref: "#/components/schemas/Problem" }
    Health:
      description: The verdict, with details if the authorizer admits the caller
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Health" }
  schemas:
    Table:
      type: object
      required: [name, kind, partitions]
      properties:
        name: { type: string }
        kind: { enum: [plain, windowed, global] }
        partitions: { type: integer }
        indexOf:
          type: string
          description: >-
            Present on a secondary index, and names its table. An index's rows have keys of the form
            {"index": value, "key": key}. They are selected by the indexed value, and come in its order
    Row:
      type: object
      required: [key, value, timestamp]
      properties:
        key: {}
        window:
          type: object
          required: [start, end]
          properties:
            start: { type: integer, format: int64 }
            end: { type: integer, format: int64 }
        value: {}
        timestamp: { type: integer, format: int64 }
        stale: { const: true, description: Present on a lookup that a standby answered }
    Page:
      type: object
      required: [rows, next]
      properties:
        rows: { type: array, items: { $ref: "#/components/schemas/Row" } }
        next: { type: [string, "null"] }
        stale: { const: true, description: Present if a standby answered for any partition }
    Partitions:
      type: object
      description: Partition numbers by table
      additionalProperties: { type: array, items: { type: integer } }
    Instance:
      type: object
      required: [id, address, local, active, standby]
      properties:
        id: { type: string }
        address: { type: [string, "null"] }
        local: { type: boolean }
        active: { $ref: "#/components/schemas/Partitions" }
        standby: { $ref: "#/components/schemas/Partitions" }
    Location:
      type: object
      required: [partition, owner, standbys]
      properties:
        partition: { type: integer }
        owner:
          oneOf:
            - $ref: "#/components/schemas/Instance"
            - type: "null"
        standbys: { type: array, items: { $ref: "#/components/schemas/Instance" } }
    Topology:
      type: object
      required: [stages, globalTables]
      properties:
        stages:
          type: array
          items:
            type: object
            properties:
              id: { type: integer }
              operators: { type: array, items: { $ref: "#/components/schemas/Operator" } }
        globalTables: { type: object, additionalProperties: { type: string } }
    Operator:
      type: object
      properties:
        id: { type: string }
        kind: { type: string }
        name: { type: [string, "null"] }
        inputs: { type: array, items: { type: string } }
        stores: { type: array, items: { type: string } }
        reads: { type: [string, "null"] }
        writes: { type: [string, "null"] }
    Health:
      type: object
      required: [status]
      properties:
        status: { enum: [UP, DOWN] }
        state: { enum: [CREATED, STARTING, REBALANCING, RESTORING, RUNNING, PAUSED, STOPPING, STOPPED, FAILED] }
        stalled: { type: boolean }
        lag: { type: integer, format: int64 }
        restores:
          type: array
          items:
            type: object
            properties:
              store: { type: string }
              partition: { type: integer }
              done: { type: integer, format: int64 }
              total: { type: integer, format: int64 }
        fills:
          type: array
          items:
            type: object
            properties:
              store: { type: string }
              partition: { type: integer }
              done: { type: integer, format: int64 }
              total: { type: integer, format: int64, description: "-1 if it is not known" }
        watermarks:
          type: array
          items:
            type: object
            properties:
              operator: { type: string }
              partition: { type: integer }
              time: { type: integer, format: int64 }
              heldBy:
                type: [object, "null"]
                properties:
                  topic: { type: string }
                  partition: { type: integer }
        waiting: { type: integer, description: The number of tasks that are waiting to retry a failure }
    Problem:
      type: object
      required: [type, title, status, detail]
      properties:
        type: { type: string }
        title: { type: string }
        status: { type: integer }
        detail: { type: string }
        stale: { const: true }
