openapi: 3.1.0
info:
  title: covisit
  version: "1"
  license: { name: MIT, identifier: MIT }
  description: |
    covisit answers "what goes with what".

    - A **dataset** is a namespace, made by its first successful upload or change of settings.
    - An **ID** is opaque text of 1 to 512 bytes, so `007` is not `7`. In a path it is percent-encoded.
      A path cannot carry `.` or `..`; a query parameter of the same name overrides the path's.
    - In a **ranked list**, ties go by ID, bytewise ascending. While the data stands still, pages neither repeat nor skip.
      A list for an unknown user or item is 200, and so is a list of a kind of data that the dataset does not hold.
    - An **error** is `application/problem+json`. An unknown parameter is an error.
    - Once any **key** exists, every route but the two health checks needs one. `x-role` is the least role that a route takes.
    - A **token** stands for one user's browser, and is sent like a key. It may call only the routes with `x-token`, and a
      key of the role `public` only the one with `x-public-key`.
    - Every answer has an `X-Request-Id`: the request's own, or a new one.
servers:
  - url: ./
security:
  - key: []
  - {}
tags:
  - { name: Uploads, description: Getting data in. }
  - { name: Recommendations, description: Items that go with a user or an item. }
  - { name: For you, description: "What a user is likely to want next, learned from typed events." }
  - { name: Catalog, description: Items with their titles and properties. }
  - { name: Scenarios, description: "Sources and rules for a list, under a name." }
  - { name: Feedback, description: "What the lists sell, and experiments between scenarios." }
  - { name: Words, description: Words that go with a word. }
  - { name: Restaurants, description: The best-rated restaurants. }
  - { name: Live, description: "Items that are played together, as it happens." }
  - { name: Datasets, description: Namespaces and their settings. }
  - { name: Users, description: "What a user has done, and merging a visitor into a user." }
  - { name: Erasure, description: Removing records from data and results. }
  - { name: Keys, description: Who may do what. }
  - { name: Jobs, description: Background work. }
  - { name: Server, description: Health and metrics. }

paths:
  /v1/inspect:
    post:
      tags: [Uploads]
      operationId: inspectFile
      x-role: write
      summary: Find out what a file holds, and how it would be read
      description: |
        Send a file, or only its first 256 KiB, which may end anywhere. xlsx, Parquet and zip files must be whole, or
        every kind has the problem `invalid_file`. Of a zip archive, the largest file is looked at. Nothing is stored.
        The parameters are those of an upload. A kind that cannot take one of them has that as its `problem`.
      parameters:
        - name: kind
          in: query
          description: Try only this kind.
          schema: { type: string, enum: [ratings, events, items, restaurants, texts, shops], x-go-type: string }
        - $ref: "#/components/parameters/columns"
        - $ref: "#/components/parameters/encoding"
        - $ref: "#/components/parameters/time_format"
        - $ref: "#/components/parameters/timezone"
        - $ref: "#/components/parameters/separator"
        - $ref: "#/components/parameters/header"
        - $ref: "#/components/parameters/sheet"
        - $ref: "#/components/parameters/include"
        - $ref: "#/components/parameters/missing"
        - $ref: "#/components/parameters/layout"
        - $ref: "#/components/parameters/category_separator"
        - $ref: "#/components/parameters/event_type"
        - $ref: "#/components/parameters/log_kind"
        - $ref: "#/components/parameters/log_format"
        - $ref: "#/components/parameters/item_pattern"
        - $ref: "#/components/parameters/user_field"
        - $ref: "#/components/parameters/id_field"
        - $ref: "#/components/parameters/ignore_robots"
      requestBody: { $ref: "#/components/requestBodies/File" }
      responses:
        "200":
          description: What the file could be.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Inspection" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/datasets/{dataset}/ratings:
    post:
      tags: [Uploads]
      operationId: uploadRatings
      x-role: write
      summary: Upload ratings
      description: |
        The columns are `user`, `item`, `rating` (absent: 1) and `time` (optional), in that order where there is
        no header. A row replaces the stored one for its user and item. `on_error` defaults to `fail`.
      parameters:
        - $ref: "#/components/parameters/dataset_path"
        - $ref: "#/components/parameters/wait"
        - $ref: "#/components/parameters/timeout"
        - $ref: "#/components/parameters/dry_run"
        - $ref: "#/components/parameters/mode"
        - $ref: "#/components/parameters/on_error"
        - name: on_repeat
          in: query
          description: |
            What becomes of two ratings for one user and item. Under `last` the one that came later stays, and under `latest`
            the one with the later time, where a rating without a time is the oldest. `sum` adds them.
          schema: { type: string, enum: [last, sum, latest], default: last, x-go-type: string }
        - $ref: "#/components/parameters/columns"
        - $ref: "#/components/parameters/encoding"
        - $ref: "#/components/parameters/time_format"
        - $ref: "#/components/parameters/timezone"
        - $ref: "#/components/parameters/separator"
        - $ref: "#/components/parameters/header"
        - $ref: "#/components/parameters/sheet"
        - $ref: "#/components/parameters/include"
        - $ref: "#/components/parameters/missing"
        - $ref: "#/components/parameters/layout"
        - $ref: "#/components/parameters/idempotency_key"
      requestBody: { $ref: "#/components/requestBodies/File" }
      responses:
        "200": { $ref: "#/components/responses/Uploaded" }
        "202": { $ref: "#/components/responses/StillBuilding" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/datasets/{dataset}/items:
    post:
      tags: [Uploads]
      operationId: uploadItems
      x-role: write
      summary: Upload catalog records
      description: |
        The columns are `item`, `title`, `categories` (`a|b`, or an array) and `hidden`. Every other column is a property.
        An absent column keeps its stored value, and an empty cell clears it.
        A change applies to the very next answer, so there is no job. `on_error` defaults to `fail`.
      parameters:
        - $ref: "#/components/parameters/dataset_path"
        - $ref: "#/components/parameters/wait"
        - $ref: "#/components/parameters/timeout"
        - $ref: "#/components/parameters/dry_run"
        - $ref: "#/components/parameters/mode"
        - $ref: "#/components/parameters/on_error"
        - $ref: "#/components/parameters/columns"
        - $ref: "#/components/parameters/encoding"
        - $ref: "#/components/parameters/time_format"
        - $ref: "#/components/parameters/timezone"
        - $ref: "#/components/parameters/separator"
        - $ref: "#/components/parameters/header"
        - $ref: "#/components/parameters/sheet"
        - $ref: "#/components/parameters/include"
        - $ref: "#/components/parameters/missing"
        - $ref: "#/components/parameters/category_separator"
        - $ref: "#/components/parameters/idempotency_key"
      requestBody: { $ref: "#/components/requestBodies/File" }
      responses:
        "200": { $ref: "#/components/responses/Uploaded" }
        "202": { $ref: "#/components/responses/StillBuilding" }
        default: { $ref: "#/components/responses/Problem" }
    get:
      tags: [Catalog]
      operationId: listItems
      x-role: read
      summary: List or search the catalog
      description: |
        Hidden items are listed too. Without `q` or `sort`, items go by ID.
      parameters:
        - $ref: "#/components/parameters/dataset_path"
        - { name: hidden, in: query, description: "Only the hidden items, or with `false` only the others.", schema: { type: boolean } }
        - name: q
          in: query
          description: Finds titles by their words or the beginnings of those, in any order, case or accent. The best match comes first.
          schema: { type: string }
        - name: sort
          in: query
          description: A property, `id` or `title` to sort by, with `-` before it for descending. Items without it come last.
          schema: { type: string }
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/offset"
        - $ref: "#/components/parameters/category"
        - $ref: "#/components/parameters/filter"
        - $ref: "#/components/parameters/context"
        - name: fields
          in: query
          description: The properties to show, with commas between them. The default is all.
          schema: { type: string }
      responses:
        "200":
          description: The items as of this request.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/CatalogItems" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/datasets/{dataset}/restaurants:
    post:
      tags: [Uploads]
      operationId: uploadDishes
      x-role: write
      summary: Upload restaurants' dishes
      description: |
        The columns are `dish_id`, `dish_name`, `restaurant_id`, `restaurant_name`, `price`, `rating` and `sales`; the names
        and the price are optional. A row replaces the stored one for its restaurant and dish. `on_error` defaults to `skip`.
      parameters:
        - $ref: "#/components/parameters/dataset_path"
        - $ref: "#/components/parameters/wait"
        - $ref: "#/components/parameters/timeout"
        - $ref: "#/components/parameters/dry_run"
        - $ref: "#/components/parameters/mode"
        - $ref: "#/components/parameters/on_error"
        - $ref: "#/components/parameters/columns"
        - $ref: "#/components/parameters/encoding"
        - $ref: "#/components/parameters/time_format"
        - $ref: "#/components/parameters/timezone"
        - $ref: "#/components/parameters/separator"
        - $ref: "#/components/parameters/header"
        - $ref: "#/components/parameters/sheet"
        - $ref: "#/components/parameters/include"
        - $ref: "#/components/parameters/missing"
        - $ref: "#/components/parameters/idempotency_key"
      requestBody: { $ref: "#/components/requestBodies/File" }
      responses:
        "200": { $ref: "#/components/responses/Uploaded" }
        "202": { $ref: "#/components/responses/StillBuilding" }
        default: { $ref: "#/components/responses/Problem" }
    get:
      tags: [Restaurants]
      operationId: listRestaurants
      x-role: read
      summary: List the restaurants, or find one by name
      description: |
        Every restaurant that has a dish or a shop is listed, ranked or not. Without `q` they go by ID.
      parameters:
        - $ref: "#/components/parameters/dataset_path"
        - name: q
          in: query
          description: Finds names by their words or the beginnings of those, and Chinese ones by any part. The best match comes first.
          schema: { type: string }
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/offset"
        - $ref: "#/components/parameters/restaurant_filter"
        - name: fields
          in: query
          description: The properties to show, with commas between them. The default is all.
          schema: { type: string }
      responses:
        "200":
          description: The restaurants as of this request, with their figures as of the last build.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/FoundRestaurants" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/datasets/{dataset}/shops:
    post:
      tags: [Uploads]
      operationId: uploadShops
      x-role: write
      summary: Upload restaurants' names and properties
      description: |
        The columns are `restaurant_id` and, if there is one, `restaurant_name`. Every other column is a property.
        An absent column keeps its stored value, and an empty cell clears it.
        A change applies to the very next answer, so there is no job. `on_error` defaults to `fail`.
      parameters:
        - $ref: "#/components/parameters/dataset_path"
        - $ref: "#/components/parameters/wait"
        - $ref: "#/components/parameters/timeout"
        - $ref: "#/components/parameters/dry_run"
        - $ref: "#/components/parameters/mode"
        - $ref: "#/components/parameters/on_error"
        - $ref: "#/components/parameters/columns"
        - $ref: "#/components/parameters/encoding"
        - $ref: "#/components/parameters/time_format"
        - $ref: "#/components/parameters/timezone"
        - $ref: "#/components/parameters/separator"
        - $ref: "#/components/parameters/header"
        - $ref: "#/components/parameters/sheet"
        - $ref: "#/components/parameters/include"
        - $ref: "#/components/parameters/missing"
        - $ref: "#/components/parameters/idempotency_key"
      requestBody: { $ref: "#/components/requestBodies/File" }
      responses:
        "200": { $ref: "#/components/responses/Uploaded" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/datasets/{dataset}/events:
    post:
      tags: [Uploads]
      operationId: uploadEvents
      x-role: write
      x-token: true
      summary: Upload events, or an access log
      description: |
        The columns are `user`, `item`, `time` (absent: now), and optionally `id` (a repeat counts once), `type`, `value`,
        `session`, `order` and `list_id`. A cell of those five that cannot be read is left unset, and counted in `notes`.
        In a file without a user, the session is the user; otherwise a row without one belongs to `session:ID`, or else `order:ID`.
        In an nginx log, `columns` names the variables for those five. An event more than five minutes ahead of the clock is a bad row.
        Events show in the live lists at once; the job copies those to SQL.
        `on_error` defaults to `skip`.

        A token may send up to 100 events of its own user, as JSON or as CSV with a header. They may have only `item`, `type`
        (one of `events.browser_types`) and `list_id`, and the only query parameter is `type`. Its report has no `job`.
      parameters:
        - $ref: "#/components/parameters/dataset_path"
        - $ref: "#/components/parameters/wait"
        - $ref: "#/components/parameters/timeout"
        - $ref: "#/components/parameters/dry_run"
        - $ref: "#/components/parameters/mode"
        - $ref: "#/components/parameters/on_error"
        - $ref: "#/components/parameters/columns"
        - $ref: "#/components/parameters/encoding"
        - $ref: "#/components/parameters/time_format"
        - $ref: "#/components/parameters/timezone"
        - $ref: "#/components/parameters/separator"
        - $ref: "#/components/parameters/header"
        - $ref: "#/components/parameters/sheet"
        - $ref: "#/components/parameters/include"
        - $ref: "#/components/parameters/missing"
        - $ref: "#/components/parameters/layout"
        - $ref: "#/components/parameters/event_type"
        - $ref: "#/components/parameters/log_kind"
        - $ref: "#/components/parameters/log_format"
        - $ref: "#/components/parameters/item_pattern"
        - $ref: "#/components/parameters/user_field"
        - $ref: "#/components/parameters/id_field"
        - $ref: "#/components/parameters/ignore_robots"
        - $ref: "#/components/parameters/idempotency_key"
      requestBody: { $ref: "#/components/requestBodies/File" }
      responses:
        "200": { $ref: "#/components/responses/Uploaded" }
        "202": { $ref: "#/components/responses/StillBuilding" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/datasets/{dataset}/texts:
    post:
      tags: [Uploads]
      operationId: uploadTexts
      x-role: write
      summary: Upload texts
      description: |
        The body is one text, and so is each file of a form or a zip archive. It is records of `name`, `text` and properties
        instead if it is Parquet, if `columns` is given, or if its `Content-Type` is JSON's or, without `name`, CSV's. A text replaces the stored one
        of its name, whose properties stay unless the record has them. `on_error` defaults to `fail`.
      parameters:
        - $ref: "#/components/parameters/dataset_path"
        - { name: name, in: query, description: "The text's name. The default is its file's name in a form, or else a hash of it.", schema: { type: string } }
        - name: properties_only
          in: query
          description: The records have a `name` and properties, for texts that are stored already, and no `text`.
          schema: { type: boolean, default: false }
        - $ref: "#/components/parameters/wait"
        - $ref: "#/components/parameters/timeout"
        - $ref: "#/components/parameters/dry_run"
        - $ref: "#/components/parameters/mode"
        - $ref: "#/components/parameters/on_error"
        - $ref: "#/components/parameters/columns"
        - $ref: "#/components/parameters/encoding"
        - $ref: "#/components/parameters/time_format"
        - $ref: "#/components/parameters/timezone"
        - $ref: "#/components/parameters/separator"
        - $ref: "#/components/parameters/header"
        - $ref: "#/components/parameters/sheet"
        - $ref: "#/components/parameters/include"
        - $ref: "#/components/parameters/missing"
        - $ref: "#/components/parameters/idempotency_key"
      requestBody: { $ref: "#/components/requestBodies/File" }
      responses:
        "200": { $ref: "#/components/responses/Uploaded" }
        "202": { $ref: "#/components/responses/StillBuilding" }
        default: { $ref: "#/components/responses/Problem" }
    get:
      tags: [Words]
      operationId: listTexts
      x-role: read
      summary: List the texts by name
      parameters:
        - $ref: "#/components/parameters/dataset_path"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/offset"
        - $ref: "#/components/parameters/text_filter"
      responses:
        "200":
          description: The texts as of this request.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Texts" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/datasets/{dataset}/users/{user}/recommendations:
    get:
      tags: [Recommendations]
      operationId: recommendForUser
      x-role: read
      summary: Recommend items to a user
      description: |
        By default the score of item i is Σ C[i][j] × rating(user, j), where C[i][j] is the number of users who
        rated both. C is as of the last build, and the user's ratings are as of this request.
      parameters:
        - $ref: "#/components/parameters/dataset_path"
        - $ref: "#/components/parameters/user_path"
        - $ref: "#/components/parameters/user_override"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/offset"
        - $ref: "#/components/parameters/exclude"
        - $ref: "#/components/parameters/category"
        - $ref: "#/components/parameters/filter"
        - $ref: "#/components/parameters/boost"
        - $ref: "#/components/parameters/max_per"
        - $ref: "#/components/parameters/fields"
        - $ref: "#/components/parameters/context"
        - $ref: "#/components/parameters/include_seen"
        - $ref: "#/components/parameters/fallback"
        - $ref: "#/components/parameters/explain"
      responses:
        "200": { $ref: "#/components/responses/ScoredItems" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/datasets/{dataset}/recommendations:
    post:
      tags: [Recommendations]
      operationId: recommendForBasket
      x-role: read
      summary: Recommend items for a visitor's basket
      description: The same as for a user with these ratings. Nothing is stored.
      parameters:
        - $ref: "#/components/parameters/dataset_path"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/offset"
        - $ref: "#/components/parameters/exclude"
        - $ref: "#/components/parameters/category"
        - $ref: "#/components/parameters/filter"
        - $ref: "#/components/parameters/boost"
        - $ref: "#/components/parameters/max_per"
        - $ref: "#/components/parameters/fields"
        - $ref: "#/components/parameters/context"
        - $ref: "#/components/parameters/include_seen"
        - $ref: "#/components/parameters/fallback"
        - $ref: "#/components/parameters/explain"
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/Basket" }
      responses:
        "200": { $ref: "#/components/responses/ScoredItems" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/datasets/{dataset}/recommendations/batch:
    post:
      tags: [Recommendations]
      operationId: recommendForUsers
      x-role: read
      summary: Recommend items to many users
      description: Each user's list is the one that the user's own route gives, and all come from one build.
      parameters:
        - $ref: "#/components/parameters/dataset_path"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/offset"
        - $ref: "#/components/parameters/exclude"
        - $ref: "#/components/parameters/category"
        - $ref: "#/components/parameters/filter"
        - $ref: "#/components/parameters/boost"
        - $ref: "#/components/parameters/max_per"
        - $ref: "#/components/parameters/fields"
        - $ref: "#/components/parameters/context"
        - $ref: "#/components/parameters/include_seen"
        - $ref: "#/components/parameters/fallback"
        - $ref: "#/components/parameters/explain"
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/Batch" }
      responses:
        "200":
          description: The lists, in the order asked for.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/UserLists" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/datasets/{dataset}/evaluate:
    post:
      tags: [Recommendations]
      operationId: evaluate
      x-role: admin
      summary: Score the current settings on held-out ratings
      description: The job's `result` is an `Evaluation`. Nothing that is served changes.
      parameters:
        - $ref: "#/components/parameters/dataset_path"
        - $ref: "#/components/parameters/wait"
        - $ref: "#/components/parameters/timeout"
        - $ref: "#/components/parameters/k"
        - $ref: "#/components/parameters/holdout"
        - $ref: "#/components/parameters/split"
        - $ref: "#/components/parameters/seed"
      responses:
        "200": { $ref: "#/components/responses/Job" }
        "202": { $ref: "#/components/responses/Job" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/datasets/{dataset}/tune:
    post:
      tags: [Recommendations]
      operationId: tune
      x-role: admin
      summary: Find the measure and parameters that recommend best
      description: |
        Candidates are compared by NDCG plus recall on held-out ratings. The job's `result` is a `Tuning`, which grows as it runs.
        The job is `done` once the results that it applied are serving; until then the old ones serve.
      parameters:
        - $ref: "#/components/parameters/dataset_path"
        - $ref: "#/components/parameters/wait"
        - $ref: "#/components/parameters/timeout"
        - $ref: "#/components/parameters/k"
        - $ref: "#/components/parameters/holdout"
        - $ref: "#/components/parameters/split"
        - $ref: "#/components/parameters/seed"
        - name: apply
          in: query
          description: Make the best candidate the dataset's settings.
          schema: { type: boolean, default: true }
        - name: budget
          in: query
          description: The seconds after which the search stops. Building the best comes after that.
          schema: { type: number, format: double, exclusiveMinimum: 0, maximum: 86400, default: 120 }
        - name: measure
          in: query
          description: A measure to try. Repeatable; the default is all.
          schema: { type: array, items: { type: string } }
      responses:
        "200": { $ref: "#/components/responses/Job" }
        "202": { $ref: "#/components/responses/Job" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/datasets/{dataset}/train:
    post:
      tags: [For you]
      operationId: train
      x-role: admin
      summary: Train the for-you model
      description: |
        Learns from the events, the ratings and the catalog. The job's `result` is a `Training`. From then on the dataset
        trains again by itself, after new data, every `for_you.retrain_seconds`.
      parameters:
        - $ref: "#/components/parameters/dataset_path"
        - $ref: "#/components/parameters/wait"
        - name: timeout
          in: query
          description: The seconds after which `wait=true` answers with 202. The default is the budget and 60 more.
          schema: { type: number, format: double, minimum: 0, maximum: 3600 }
        - name: budget
          in: query
          description: The seconds after which the training ends as soon as it can. One above the default holds for the retrainings too.
          schema: { type: number, format: double, exclusiveMinimum: 0, maximum: 86400, default: 120 }
        - name: force
          in: query
          description: Replace the model that serves even if the new one validates clearly worse.
          schema: { type: boolean, default: false }
      responses:
        "200": { $ref: "#/components/responses/Job" }
        "202": { $ref: "#/components/responses/Job" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/datasets/{dataset}/users/{user}/for-you:
    get:
      tags: [For you]
      operationId: listForYou
      x-role: read
      summary: List what a user is likely to want next
      description: |
        The items most likely to get the user's next goal event, from their events as of this request. An item whose last
        event from the user is negative is never listed. Scores are above 0. Before the first training, the list comes from
        `up-next`, `recommendations`, `trending` and `popular`.
      parameters:
        - $ref: "#/components/parameters/dataset_path"
        - $ref: "#/components/parameters/user_path"
        - $ref: "#/components/parameters/user_override"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/offset"
        - $ref: "#/components/parameters/exclude"
        - $ref: "#/components/parameters/category"
        - $ref: "#/components/parameters/filter"
        - $ref: "#/components/parameters/boost"
        - $ref: "#/components/parameters/max_per"
        - $ref: "#/components/parameters/fields"
        - $ref: "#/components/parameters/context"
        - $ref: "#/components/parameters/for_you_include_seen"
        - $ref: "#/components/parameters/for_you_fallback"
        - $ref: "#/components/parameters/explain"
      responses:
        "200": { $ref: "#/components/responses/ScoredItems" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/datasets/{dataset}/for-you:
    post:
      tags: [For you]
      operationId: listForYouWithEvents
      x-role: read
      summary: List what a visitor is likely to want after some events
      description: The same as for a user with these events, after the user's own if there is a `user`. Nothing is stored.
      parameters:
        - $ref: "#/components/parameters/dataset_path"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/offset"
        - $ref: "#/components/parameters/exclude"
        - $ref: "#/components/parameters/category"
        - $ref: "#/components/parameters/filter"
        - $ref: "#/components/parameters/boost"
        - $ref: "#/components/parameters/max_per"
        - $ref: "#/components/parameters/fields"
        - $ref: "#/components/parameters/context"
        - $ref: "#/components/parameters/for_you_include_seen"
        - $ref: "#/components/parameters/for_you_fallback"
        - $ref: "#/components/parameters/explain"
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/ForYouRequest" }
      responses:
        "200": { $ref: "#/components/responses/ScoredItems" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/datasets/{dataset}/users/{user}/again:
    get:
      tags: [For you]
      operationId: listAgain
      x-role: read
      summary: List what a user is due to buy again
      description: What the user has bought and not returned, the most due first, as of the user's newest event.
      parameters:
        - $ref: "#/components/parameters/dataset_path"
        - $ref: "#/components/parameters/user_path"
        - $ref: "#/components/parameters/user_override"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/offset"
        - $ref: "#/components/parameters/exclude"
        - $ref: "#/components/parameters/category"
        - $ref: "#/components/parameters/filter"
        - $ref: "#/components/parameters/boost"
        - $ref: "#/components/parameters/max_per"
        - $ref: "#/components/parameters/fields"
        - $ref: "#/components/parameters/context"
        - name: include_seen
          in: query
          description: Has no effect, since every item of this list has been seen.
          schema: { type: boolean }
      responses:
        "200":
          description: The items, the most due first.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/DueItems" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/datasets/{dataset}/items/{item}/bought-together:
    get:
      tags: [For you]
      operationId: listBoughtTogether
      x-role: read
      summary: List the items that are bought with one
      description: |
        Exact counts over all the orders of the last training. Purchases without an `order` make one for each session.
        `events.min_support` and `events.max_basket` apply.
      parameters:
        - $ref: "#/components/parameters/dataset_path"
        - $ref: "#/components/parameters/item_path"
        - $ref: "#/components/parameters/item_override"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/offset"
        - $ref: "#/components/parameters/exclude"
        - $ref: "#/components/parameters/category"
        - $ref: "#/components/parameters/filter"
        - $ref: "#/components/parameters/boost"
        - $ref: "#/components/parameters/max_per"
        - $ref: "#/components/parameters/fields"
        - $ref: "#/components/parameters/context"
        - name: sort
          in: query
          schema: { type: string, enum: [score, together, confidence, lift], default: score, x-go-type: string }
      responses:
        "200":
          description: The items, best first.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/BoughtTogetherItems" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/datasets/{dataset}/items/{item}/similar:
    get:
      tags: [Recommendations]
      operationId: listSimilarItems
      x-role: read
      summary: List the items that go with an item
      description: |
        By default the score is the number of users who rated both. An item that nobody rated gets the popular items of its categories.
      parameters:
        - $ref: "#/components/parameters/dataset_path"
        - $ref: "#/components/parameters/item_path"
        - $ref: "#/components/parameters/item_override"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/offset"
        - $ref: "#/components/parameters/exclude"
        - $ref: "#/components/parameters/category"
        - $ref: "#/components/parameters/filter"
        - $ref: "#/components/parameters/boost"
        - $ref: "#/components/parameters/max_per"
        - $ref: "#/components/parameters/fields"
        - $ref: "#/components/parameters/context"
        - $ref: "#/components/parameters/fallback"
      responses:
        "200": { $ref: "#/components/responses/ScoredItems" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/datasets/{dataset}/popular:
    get:
      tags: [Recommendations]
      operationId: listPopularItems
      x-role: read
      summary: List items by the number of users who rated them
      parameters:
        - $ref: "#/components/parameters/dataset_path"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/offset"
        - $ref: "#/components/parameters/exclude"
        - $ref: "#/components/parameters/category"
        - $ref: "#/components/parameters/filter"
        - $ref: "#/components/parameters/boost"
        - $ref: "#/components/parameters/max_per"
        - $ref: "#/components/parameters/fields"
        - $ref: "#/components/parameters/context"
      responses:
        "200": { $ref: "#/components/responses/ScoredItems" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/datasets/{dataset}/users/{user}/ratings:
    get:
      tags: [Recommendations]
      operationId: listUserRatings
      x-role: read
      summary: List a user's ratings, highest first
      parameters:
        - $ref: "#/components/parameters/dataset_path"
        - $ref: "#/components/parameters/user_path"
        - $ref: "#/components/parameters/user_override"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/offset"
        - $ref: "#/components/parameters/exclude"
        - $ref: "#/components/parameters/category"
        - $ref: "#/components/parameters/filter"
        - $ref: "#/components/parameters/boost"
        - $ref: "#/components/parameters/max_per"
        - $ref: "#/components/parameters/fields"
        - $ref: "#/components/parameters/context"
      responses:
        "200":
          description: The ratings as of this request.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Ratings" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/datasets/{dataset}/items/{item}:
    get:
      tags: [Catalog]
      operationId: getItem
      x-role: read
      summary: Show an item's catalog record
      parameters:
        - $ref: "#/components/parameters/dataset_path"
        - $ref: "#/components/parameters/item_path"
        - $ref: "#/components/parameters/item_override"
      responses:
        "200":
          description: The record.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/CatalogItem" }
        default: { $ref: "#/components/responses/Problem" }
    delete:
      tags: [Erasure]
      operationId: eraseItem
      x-role: write
      summary: Erase an item
      description: That is its catalog record, its ratings, its events and its pins in scenarios. To keep those, hide it.
      parameters:
        - $ref: "#/components/parameters/dataset_path"
        - $ref: "#/components/parameters/item_path"
        - $ref: "#/components/parameters/item_override"
        - $ref: "#/components/parameters/wait"
        - $ref: "#/components/parameters/timeout"
      responses:
        "200": { $ref: "#/components/responses/Erased" }
        "202": { $ref: "#/components/responses/Erased" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/datasets/{dataset}/items/{item}/alike:
    get:
      tags: [Catalog]
      operationId: listAlikeItems
      x-role: read
      summary: List the items that resemble an item
      description: |
        The score is the cosine of TF-IDF vectors over title words, categories and properties. It needs no ratings.
      parameters:
        - $ref: "#/components/parameters/dataset_path"
        - $ref: "#/components/parameters/item_path"
        - $ref: "#/components/parameters/item_override"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/offset"
        - $ref: "#/components/parameters/exclude"
        - $ref: "#/components/parameters/category"
        - $ref: "#/components/parameters/filter"
        - $ref: "#/components/parameters/boost"
        - $ref: "#/components/parameters/max_per"
        - $ref: "#/components/parameters/fields"
        - $ref: "#/components/parameters/context"
      responses:
        "200": { $ref: "#/components/responses/ScoredItems" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/datasets/{dataset}/newest:
    get:
      tags: [Catalog]
      operationId: listNewestItems
      x-role: read
      summary: List the newest items
      description: |
        Items go by the time property that `items.released` names, or else by their first upload. The score is
        1 / (1 + the days between an item and the newest), and 0 for an item without that time.
      parameters:
        - $ref: "#/components/parameters/dataset_path"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/offset"
        - $ref: "#/components/parameters/exclude"
        - $ref: "#/components/parameters/category"
        - $ref: "#/components/parameters/filter"
        - $ref: "#/components/parameters/boost"
        - $ref: "#/components/parameters/max_per"
        - $ref: "#/components/parameters/fields"
        - $ref: "#/components/parameters/context"
      responses:
        "200": { $ref: "#/components/responses/ScoredItems" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/datasets/{dataset}/users:
    get:
      tags: [Datasets]
      operationId: listUsers
      x-role: admin
      summary: List the users by ID
      description: |
        These are all who have a rating, a stored event or an impression.
      parameters:
        - $ref: "#/components/parameters/dataset_path"
        - { name: after, in: query, description: "Only the users whose IDs come after this, bytewise.", schema: { type: string } }
        - $ref: "#/components/parameters/record_limit"
      responses:
        "200":
          description: The users as of this request.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Users" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/datasets/{dataset}/scenarios:
    get:
      tags: [Scenarios]
      operationId: listScenarios
      x-role: read
      summary: List the scenarios by name
      parameters:
        - $ref: "#/components/parameters/dataset_path"
        - $ref: "#/components/parameters/record_limit"
        - $ref: "#/components/parameters/offset"
      responses:
        "200":
          description: The scenarios.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Scenarios" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/datasets/{dataset}/scenarios/{name}:
    put:
      tags: [Scenarios]
      operationId: putScenario
      x-role: admin
      summary: Save a scenario
      description: |
        It replaces any of the same name, builds nothing, and applies to the next answer on every server.
        One that a running experiment uses can be neither changed nor deleted, which gives 409.
      parameters:
        - $ref: "#/components/parameters/dataset_path"
        - $ref: "#/components/parameters/scenario_path"
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/Scenario" }
      responses:
        "200": { $ref: "#/components/responses/Scenario" }
        default: { $ref: "#/components/responses/Problem" }
    get:
      tags: [Scenarios]
      operationId: getScenario
      x-role: read
      summary: Show a scenario
      parameters:
        - $ref: "#/components/parameters/dataset_path"
        - $ref: "#/components/parameters/scenario_path"
      responses:
        "200": { $ref: "#/components/responses/Scenario" }
        default: { $ref: "#/components/responses/Problem" }
    delete:
      tags: [Scenarios]
      operationId: deleteScenario
      x-role: admin
      summary: Delete a scenario
      parameters:
        - $ref: "#/components/parameters/dataset_path"
        - $ref: "#/components/parameters/scenario_path"
      responses:
        "204": { description: It is gone. }
        default: { $ref: "#/components/responses/Problem" }

  /v1/datasets/{dataset}/scenarios/{name}/items:
    get:
      tags: [Scenarios]
      operationId: listScenarioItems
      x-role: read
      x-token: true
      summary: List a scenario's items
      description: |
        A token gets its own user's list, from a scenario that is `public`, and without `explain`.
      parameters:
        - $ref: "#/components/parameters/dataset_path"
        - $ref: "#/components/parameters/scenario_path"
        - { name: user, in: query, description: Whom the list is for., schema: { type: string } }
        - name: item
          in: query
          description: An item that the list starts from, such as that of the page. Repeatable; the first is the `anchor`.
          schema: { type: array, items: { type: string } }
        - $ref: "#/components/parameters/context"
        - $ref: "#/components/parameters/scenario_limit"
        - $ref: "#/components/parameters/offset"
        - $ref: "#/components/parameters/exclude"
        - $ref: "#/components/parameters/category"
        - $ref: "#/components/parameters/scenario_explain"
        - $ref: "#/components/parameters/record"
      responses:
        "200": { $ref: "#/components/responses/ScenarioItems" }
        default: { $ref: "#/components/responses/Problem" }
    post:
      tags: [Scenarios]
      operationId: listScenarioItemsForRequest
      x-role: read
      x-token: true
      summary: List a scenario's items, or put candidates in its order
      description: |
        Nothing is stored, unless `record` asks for it.
        A token gets its own user's list, from a scenario that is `public`, and without `explain` or `candidates`.
      parameters:
        - $ref: "#/components/parameters/dataset_path"
        - $ref: "#/components/parameters/scenario_path"
        - $ref: "#/components/parameters/scenario_limit"
        - $ref: "#/components/parameters/offset"
        - $ref: "#/components/parameters/exclude"
        - $ref: "#/components/parameters/category"
        - $ref: "#/components/parameters/scenario_explain"
        - $ref: "#/components/parameters/record"
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/ScenarioRequest" }
      responses:
        "200": { $ref: "#/components/responses/ScenarioItems" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/datasets/{dataset}/rank:
    post:
      tags: [Scenarios]
      operationId: rank
      x-role: read
      summary: List the items of a scenario that is not saved
      description: |
        Nothing is stored. Only an `admin` key may name private properties here.
      parameters:
        - $ref: "#/components/parameters/dataset_path"
        - $ref: "#/components/parameters/scenario_limit"
        - $ref: "#/components/parameters/offset"
        - $ref: "#/components/parameters/exclude"
        - $ref: "#/components/parameters/category"
        - $ref: "#/components/parameters/scenario_explain"
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/RankRequest" }
      responses:
        "200": { $ref: "#/components/responses/ScoredItems" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/datasets/{dataset}/scenarios/{name}/report:
    get:
      tags: [Feedback]
      operationId: getScenarioReport
      x-role: read
      summary: Show how often a scenario's lists were seen, clicked and bought from
      description: |
        It counts the events that have the `list_id` of one of the scenario's answers, and the purchases that are credited to those clicks.
        The totals are kept by day in UTC, so a span is widened to whole days.
      parameters:
        - $ref: "#/components/parameters/dataset_path"
        - $ref: "#/components/parameters/scenario_path"
        - name: from
          in: query
          description: The start, as a date such as `2027-01-31` or as a time. Without it, the report starts with the first day.
          schema: { type: string }
        - name: until
          in: query
          description: The end, which is not included.
          schema: { type: string }
      responses:
        "200":
          description: The report.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/ScenarioReport" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/datasets/{dataset}/experiments:
    get:
      tags: [Feedback]
      operationId: listExperiments
      x-role: read
      summary: List the experiments by name
      parameters:
        - $ref: "#/components/parameters/dataset_path"
        - $ref: "#/components/parameters/record_limit"
        - $ref: "#/components/parameters/offset"
      responses:
        "200":
          description: The experiments.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Experiments" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/datasets/{dataset}/experiments/{name}:
    put:
      tags: [Feedback]
      operationId: putExperiment
      x-role: admin
      summary: Start an experiment
      description: |
        Requests for `scenario` then get the scenario of their user's variant. A repeat changes nothing while it runs. Any other
        change to an experiment is 409, and so is a second running experiment on one scenario.
      parameters:
        - $ref: "#/components/parameters/dataset_path"
        - $ref: "#/components/parameters/experiment_path"
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/ExperimentRequest" }
      responses:
        "200": { $ref: "#/components/responses/Experiment" }
        default: { $ref: "#/components/responses/Problem" }
    get:
      tags: [Feedback]
      operationId: getExperiment
      x-role: read
      summary: Show an experiment
      parameters:
        - $ref: "#/components/parameters/dataset_path"
        - $ref: "#/components/parameters/experiment_path"
      responses:
        "200": { $ref: "#/components/responses/Experiment" }
        default: { $ref: "#/components/responses/Problem" }
    delete:
      tags: [Feedback]
      operationId: deleteExperiment
      x-role: admin
      summary: Delete an experiment with its report
      parameters:
        - $ref: "#/components/parameters/dataset_path"
        - $ref: "#/components/parameters/experiment_path"
      responses:
        "204": { description: It is gone. }
        default: { $ref: "#/components/responses/Problem" }

  /v1/datasets/{dataset}/experiments/{name}/stop:
    post:
      tags: [Feedback]
      operationId: stopExperiment
      x-role: admin
      summary: End an experiment, and keep its report
      description: |
        Requests get the scenario that they name again. An event that arrives afterwards counts only if its time is before the end.
        A repeat changes nothing.
      parameters:
        - $ref: "#/components/parameters/dataset_path"
        - $ref: "#/components/parameters/experiment_path"
      responses:
        "200": { $ref: "#/components/responses/Experiment" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/datasets/{dataset}/experiments/{name}/report:
    get:
      tags: [Feedback]
      operationId: getExperimentReport
      x-role: read
      summary: Compare an experiment's variants
      description: |
        The intervals are 95%, take the user as the unit, and stay valid however often the report is read.
      parameters:
        - $ref: "#/components/parameters/dataset_path"
        - $ref: "#/components/parameters/experiment_path"
      responses:
        "200":
          description: The report.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/ExperimentReport" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/datasets/{dataset}/words:
    get:
      tags: [Words]
      operationId: listWords
      x-role: read
      summary: List words, commonest first
      parameters:
        - $ref: "#/components/parameters/dataset_path"
        - { name: prefix, in: query, description: Only words that start so., schema: { type: string } }
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/offset"
        - $ref: "#/components/parameters/text_filter"
      responses:
        "200":
          description: The words.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Words" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/datasets/{dataset}/words/{word}/neighbors:
    get:
      tags: [Words]
      operationId: listWordNeighbors
      x-role: read
      summary: List a word's neighbors
      description: |
        The default `sort` is `relative_frequency`. An unknown word is 404, with `suggestions`. With `filter`, `window` or
        `direction`, the neighbors are counted for this query alone.
      parameters:
        - $ref: "#/components/parameters/dataset_path"
        - $ref: "#/components/parameters/word_path"
        - $ref: "#/components/parameters/word_override"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/offset"
        - $ref: "#/components/parameters/word_sort"
        - $ref: "#/components/parameters/min_count"
        - $ref: "#/components/parameters/text_filter"
        - $ref: "#/components/parameters/word_window"
        - $ref: "#/components/parameters/word_direction"
      responses:
        "200":
          description: The neighbors, strongest first.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/WordNeighbors" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/datasets/{dataset}/words/{word}/neighbors/{neighbor}:
    get:
      tags: [Words]
      operationId: getWordPair
      x-role: read
      summary: Show one neighbor of a word
      parameters:
        - $ref: "#/components/parameters/dataset_path"
        - $ref: "#/components/parameters/word_path"
        - $ref: "#/components/parameters/word_override"
        - { name: neighbor, in: path, required: true, schema: { type: string } }
        - { name: neighbor, in: query, description: Overrides the path's., schema: { type: string } }
        - $ref: "#/components/parameters/text_filter"
        - $ref: "#/components/parameters/word_window"
        - $ref: "#/components/parameters/word_direction"
      responses:
        "200":
          description: The figures. Two known words that never meet have count and frequency 0.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Collocation" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/datasets/{dataset}/word-pairs:
    get:
      tags: [Words]
      operationId: listWordPairs
      x-role: read
      summary: List the corpus's strongest pairs
      description: |
        The default `sort` is `llr`.
      parameters:
        - $ref: "#/components/parameters/dataset_path"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/offset"
        - $ref: "#/components/parameters/word_sort"
        - $ref: "#/components/parameters/min_count"
        - $ref: "#/components/parameters/mirrored"
      responses:
        "200":
          description: The pairs, strongest first.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/WordPairs" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/datasets/{dataset}/concordance:
    get:
      tags: [Words]
      operationId: listConcordance
      x-role: read
      summary: List the lines in which a word or a phrase occurs
      description: |
        A phrase is consecutive tokens of one text, whatever punctuation or line ends stand between them. Stop words are found too.
      parameters:
        - $ref: "#/components/parameters/dataset_path"
        - name: q
          in: query
          required: true
          description: A word or a phrase, which is tokenized and normalized as the texts are. `*` in a token is any characters.
          schema: { type: string }
        - $ref: "#/components/parameters/width"
        - name: sort
          in: query
          description: "`position` goes by text and offset; `left` and `right` by the words of that context, from the nearest outwards."
          schema: { type: string, enum: [position, left, right], default: position, x-go-type: string }
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/offset"
        - $ref: "#/components/parameters/text_filter"
        - $ref: "#/components/parameters/fields"
        - $ref: "#/components/parameters/near"
        - $ref: "#/components/parameters/word_window"
        - $ref: "#/components/parameters/word_direction"
      responses:
        "200":
          description: The lines.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Concordance" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/datasets/{dataset}/ngrams:
    get:
      tags: [Words]
      operationId: listNGrams
      x-role: read
      summary: List the commonest sequences of words
      description: |
        An n-gram lies within one `scope`, and has no stop word. Ties go by their words.
      parameters:
        - $ref: "#/components/parameters/dataset_path"
        - $ref: "#/components/parameters/ngram_length"
        - name: q
          in: query
          description: Only the n-grams that have this word or phrase in them. `*` in a token is any characters.
          schema: { type: string }
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/offset"
        - $ref: "#/components/parameters/text_filter"
        - { name: min_count, in: query, description: Leave out rarer n-grams., schema: { type: integer, format: int64, minimum: 0 } }
      responses:
        "200":
          description: The n-grams, commonest first.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/NGrams" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/datasets/{dataset}/keywords:
    get:
      tags: [Words]
      operationId: listKeywords
      x-role: read
      summary: List the words that set some texts apart from others
      description: |
        It takes `reference`, `filter` or both. With `filter` alone, the texts that pass are compared with the rest.
      parameters:
        - $ref: "#/components/parameters/dataset_path"
        - $ref: "#/components/parameters/reference"
        - $ref: "#/components/parameters/text_filter"
        - { name: sort, in: query, schema: { type: string, enum: [llr, log_ratio], default: llr, x-go-type: string } }
        - name: min_count
          in: query
          description: Leave out the words that neither side has so often.
          schema: { type: integer, format: int64, minimum: 0 }
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/offset"
      responses:
        "200":
          description: The words of both sides, the most typical of these texts first.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Keywords" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/datasets/{dataset}/top-restaurants:
    get:
      tags: [Restaurants]
      operationId: listTopRestaurants
      x-role: read
      summary: Rank restaurants by the ratings of their dishes
      description: |
        A dish counts if its restaurant is not excluded, its rating is not 0, and its sales reach `min_sales`. Means compare
        exactly; ties go to the higher sales, and then by ID.
      parameters:
        - $ref: "#/components/parameters/dataset_path"
        - { name: limit, in: query, schema: { type: integer, minimum: 1, maximum: 1000, default: 30 } }
        - $ref: "#/components/parameters/offset"
        - $ref: "#/components/parameters/rank_by"
        - $ref: "#/components/parameters/prior"
        - $ref: "#/components/parameters/min_dishes"
        - $ref: "#/components/parameters/restaurant_filter"
        - $ref: "#/components/parameters/fields"
        - $ref: "#/components/parameters/group_by"
      responses:
        "200":
          description: The restaurants, best first.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/TopRestaurants" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/datasets/{dataset}/dishes:
    get:
      tags: [Restaurants]
      operationId: listDishes
      x-role: read
      summary: List the dishes, or those that the cleaning removes
      parameters:
        - $ref: "#/components/parameters/dataset_path"
        - $ref: "#/components/parameters/filtered"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/offset"
      responses:
        "200":
          description: The dishes by restaurant and ID, as of this request and under the present settings.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Dishes" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/datasets/{dataset}/restaurants/{id}:
    get:
      tags: [Restaurants]
      operationId: getRestaurant
      x-role: read
      summary: Show a restaurant with its dishes
      parameters:
        - $ref: "#/components/parameters/dataset_path"
        - $ref: "#/components/parameters/id_path"
        - $ref: "#/components/parameters/id_override"
      responses:
        "200":
          description: The restaurant as of this request.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Restaurant" }
        default: { $ref: "#/components/responses/Problem" }
    delete:
      tags: [Erasure]
      operationId: eraseRestaurant
      x-role: write
      summary: Erase a restaurant with its dishes and its shop
      parameters:
        - $ref: "#/components/parameters/dataset_path"
        - $ref: "#/components/parameters/id_path"
        - $ref: "#/components/parameters/id_override"
        - $ref: "#/components/parameters/wait"
        - $ref: "#/components/parameters/timeout"
      responses:
        "200": { $ref: "#/components/responses/Erased" }
        "202": { $ref: "#/components/responses/Erased" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/datasets/{dataset}/items/{item}/related:
    get:
      tags: [Live]
      operationId: listRelatedItems
      x-role: read
      summary: List the items that are played with an item
      description: |
        A basket is the set of items that one user played in one window. The figures are over the windows of the horizon.
      parameters:
        - $ref: "#/components/parameters/dataset_path"
        - $ref: "#/components/parameters/item_path"
        - $ref: "#/components/parameters/item_override"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/offset"
        - $ref: "#/components/parameters/exclude"
        - $ref: "#/components/parameters/category"
        - $ref: "#/components/parameters/filter"
        - $ref: "#/components/parameters/boost"
        - $ref: "#/components/parameters/max_per"
        - $ref: "#/components/parameters/fields"
        - $ref: "#/components/parameters/context"
        - name: sort
          in: query
          description: The figure to rank by.
          schema: { type: string, enum: [relatedness, together, confidence, lift], default: relatedness, x-go-type: string }
      responses:
        "200":
          description: The items, best first.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/RelatedItems" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/datasets/{dataset}/trending:
    get:
      tags: [Live]
      operationId: listTrendingItems
      x-role: read
      summary: List items by their plays, or by the growth of those
      description: |
        The plays are those of the horizon, or of a span of its newest windows. Only items with a play there are listed.
      parameters:
        - $ref: "#/components/parameters/dataset_path"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/offset"
        - $ref: "#/components/parameters/exclude"
        - $ref: "#/components/parameters/category"
        - $ref: "#/components/parameters/filter"
        - $ref: "#/components/parameters/boost"
        - $ref: "#/components/parameters/max_per"
        - $ref: "#/components/parameters/fields"
        - $ref: "#/components/parameters/context"
        - name: within_seconds
          in: query
          description: |
            The span, which is rounded up to whole windows and is at most the horizon. The default is the horizon. Under
            `sort=rising` it is a 24th of the horizon, but no more than the newer half of the time that has plays.
          schema: { type: integer, format: int64, minimum: 1 }
        - name: sort
          in: query
          description: "`plays` ranks by the plays in the span, and `rising` by their `growth` over the windows before it."
          schema: { type: string, enum: [plays, rising], default: plays, x-go-type: string }
      responses:
        "200":
          description: The items, best first.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/TrendingItems" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/datasets/{dataset}/users/{user}/up-next:
    get:
      tags: [Live]
      operationId: listUpNext
      x-role: read
      summary: List what a user might play next
      description: |
        Walks start at each item that the user played, and step to one of an item's 20 most related by its share of their
        relatedness. An unplayed item scores the sum of the walks that reach it, halved for each step after the first.
      parameters:
        - $ref: "#/components/parameters/dataset_path"
        - $ref: "#/components/parameters/user_path"
        - $ref: "#/components/parameters/user_override"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/offset"
        - $ref: "#/components/parameters/exclude"
        - $ref: "#/components/parameters/category"
        - $ref: "#/components/parameters/filter"
        - $ref: "#/components/parameters/boost"
        - $ref: "#/components/parameters/max_per"
        - $ref: "#/components/parameters/fields"
        - $ref: "#/components/parameters/context"
        - $ref: "#/components/parameters/fallback"
        - name: hops
          in: query
          description: The length of the longest walk.
          schema: { type: integer, minimum: 1, maximum: 3, default: 2 }
      responses:
        "200": { $ref: "#/components/responses/ScoredItems" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/datasets/{dataset}/bad-messages:
    get:
      tags: [Live]
      operationId: listBadMessages
      x-role: admin
      summary: List the Kafka messages that could not be read
      description: |
        The newest 1,000 are kept, for a week. Offsets that the broker had lost are listed here too.
      parameters:
        - $ref: "#/components/parameters/dataset_path"
        - $ref: "#/components/parameters/record_limit"
        - $ref: "#/components/parameters/offset"
      responses:
        "200":
          description: The messages, newest first.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/BadMessages" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/datasets/{dataset}/kafka/rewind:
    post:
      tags: [Live]
      operationId: rewindTopic
      x-role: admin
      summary: Read a Kafka topic again from its start
      description: |
        The servers that follow the topic go back within a few seconds. Nothing is removed, so an event that is stored already
        counts twice unless its `id` is still remembered, and erased events come back. A topic that the dataset has never read is 404.
      parameters:
        - $ref: "#/components/parameters/dataset_path"
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/Rewind" }
      responses:
        "200":
          description: The topic has been rewound.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Rewind" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/datasets/{dataset}/users/{user}/events:
    get:
      tags: [Users]
      operationId: listUserEvents
      x-role: read
      summary: List a user's events, newest first
      description: Of equal times, the event that came later is the newer. Impressions and hidden items are left out.
      parameters:
        - $ref: "#/components/parameters/dataset_path"
        - $ref: "#/components/parameters/user_path"
        - $ref: "#/components/parameters/user_override"
        - name: type
          in: query
          description: Keeps only the events of this type. Repeat it for several.
          schema: { type: array, items: { type: string } }
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/offset"
        - $ref: "#/components/parameters/exclude"
        - $ref: "#/components/parameters/category"
        - $ref: "#/components/parameters/filter"
        - $ref: "#/components/parameters/fields"
        - $ref: "#/components/parameters/context"
      responses:
        "200":
          description: The events as of this request.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/UserEvents" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/datasets/{dataset}/users/{user}/impressions:
    get:
      tags: [Users]
      operationId: listUserImpressions
      x-role: read
      summary: List a user's impressions, newest first
      parameters:
        - $ref: "#/components/parameters/dataset_path"
        - $ref: "#/components/parameters/user_path"
        - $ref: "#/components/parameters/user_override"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/offset"
        - $ref: "#/components/parameters/exclude"
        - $ref: "#/components/parameters/category"
        - $ref: "#/components/parameters/filter"
        - $ref: "#/components/parameters/fields"
        - $ref: "#/components/parameters/context"
      responses:
        "200":
          description: The impressions as of this request.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/UserEvents" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/datasets/{dataset}/users/{user}/merge:
    post:
      tags: [Users]
      operationId: mergeUser
      x-role: write
      summary: Merge a visitor into a user
      description: |
        From the answer on, events and ratings that come under this ID are stored under `into`. The job moves the earlier
        ones, and several merges may share it. A repeat changes nothing. An ID that is merged into somebody else is 409.
      parameters:
        - $ref: "#/components/parameters/dataset_path"
        - $ref: "#/components/parameters/user_path"
        - $ref: "#/components/parameters/user_override"
        - $ref: "#/components/parameters/wait"
        - $ref: "#/components/parameters/timeout"
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/Merge" }
      responses:
        "200": { $ref: "#/components/responses/Merged" }
        "202": { $ref: "#/components/responses/Merged" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/datasets/{dataset}/users/{user}:
    delete:
      tags: [Erasure]
      operationId: eraseUser
      x-role: write
      summary: Erase a user
      description: |
        That is the user's ratings and events, and any kept bad message that may name the user. IDs that merges have
        joined go together, whichever of them is named.
      parameters:
        - $ref: "#/components/parameters/dataset_path"
        - $ref: "#/components/parameters/user_path"
        - $ref: "#/components/parameters/user_override"
        - $ref: "#/components/parameters/wait"
        - $ref: "#/components/parameters/timeout"
      responses:
        "200": { $ref: "#/components/responses/Erased" }
        "202": { $ref: "#/components/responses/Erased" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/datasets/{dataset}/erasures:
    post:
      tags: [Erasure]
      operationId: eraseUsers
      x-role: write
      summary: Erase many users
      description: |
        Erases each as the route for one user does, in one job. Repeats and unknown users are no error, even if nobody
        is found, so the request can safely be sent again. The job's `result` has `users_found`.
      parameters:
        - $ref: "#/components/parameters/dataset_path"
        - $ref: "#/components/parameters/wait"
        - $ref: "#/components/parameters/timeout"
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/BulkErasure" }
      responses:
        "200": { $ref: "#/components/responses/Erased" }
        "202": { $ref: "#/components/responses/Erased" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/datasets/{dataset}/users/{user}/ratings/{item}:
    delete:
      tags: [Erasure]
      operationId: eraseRating
      x-role: write
      summary: Erase one rating
      parameters:
        - $ref: "#/components/parameters/dataset_path"
        - $ref: "#/components/parameters/user_path"
        - $ref: "#/components/parameters/user_override"
        - $ref: "#/components/parameters/item_path"
        - $ref: "#/components/parameters/item_override"
        - $ref: "#/components/parameters/wait"
        - $ref: "#/components/parameters/timeout"
      responses:
        "200": { $ref: "#/components/responses/Erased" }
        "202": { $ref: "#/components/responses/Erased" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/datasets/{dataset}/texts/{name}:
    delete:
      tags: [Erasure]
      operationId: eraseText
      x-role: write
      summary: Erase a text
      parameters:
        - $ref: "#/components/parameters/dataset_path"
        - { name: name, in: path, required: true, schema: { type: string } }
        - { name: name, in: query, description: Overrides the path's., schema: { type: string } }
        - $ref: "#/components/parameters/wait"
        - $ref: "#/components/parameters/timeout"
      responses:
        "200": { $ref: "#/components/responses/Erased" }
        "202": { $ref: "#/components/responses/Erased" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/datasets:
    get:
      tags: [Datasets]
      operationId: listDatasets
      x-role: read
      summary: List datasets by name
      parameters:
        - $ref: "#/components/parameters/record_limit"
        - $ref: "#/components/parameters/offset"
      responses:
        "200":
          description: The datasets.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Datasets" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/datasets/{dataset}:
    get:
      tags: [Datasets]
      operationId: getDataset
      x-role: read
      summary: Show what a dataset holds, and how fresh its results are
      parameters:
        - $ref: "#/components/parameters/dataset_path"
      responses:
        "200":
          description: The dataset.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Dataset" }
        default: { $ref: "#/components/responses/Problem" }
    delete:
      tags: [Datasets]
      operationId: deleteDataset
      x-role: admin
      summary: Delete a dataset with its data, settings, results and jobs
      parameters:
        - $ref: "#/components/parameters/dataset_path"
      responses:
        "204": { description: It is gone. }
        default: { $ref: "#/components/responses/Problem" }

  /v1/datasets/{dataset}/settings:
    get:
      tags: [Datasets]
      operationId: getSettings
      x-role: read
      summary: Show a dataset's settings
      parameters:
        - $ref: "#/components/parameters/dataset_path"
      responses:
        "200": { $ref: "#/components/responses/Settings" }
        default: { $ref: "#/components/responses/Problem" }
    patch:
      tags: [Datasets]
      operationId: patchSettings
      x-role: admin
      summary: Change a dataset's settings
      description: |
        Results are recomputed from the stored data, and the old ones serve meanwhile. Any patch, `{}` included,
        also restarts a build that was cancelled. With `wait=true` the status is 202 unless every build is done.
      parameters:
        - $ref: "#/components/parameters/dataset_path"
        - $ref: "#/components/parameters/wait"
        - $ref: "#/components/parameters/timeout"
      requestBody:
        required: true
        description: A JSON merge patch of the settings, under any `Content-Type`. `null` restores a default, except that it turns `for_you.retrain_seconds` off.
        content:
          application/merge-patch+json:
            schema: { type: object, examples: [{ ratings: { neighbors: 50 } }] }
      responses:
        "200": { $ref: "#/components/responses/Settings" }
        "202": { $ref: "#/components/responses/Settings" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/datasets/{dataset}/settings/preview:
    post:
      tags: [Datasets]
      operationId: previewSettings
      x-role: admin
      summary: Show what a change of the settings would do
      description: |
        The patch is checked as a real one is, and nothing is changed.
      parameters:
        - $ref: "#/components/parameters/dataset_path"
      requestBody:
        required: true
        description: A JSON merge patch of the settings, under any `Content-Type`.
        content:
          application/merge-patch+json:
            schema: { type: object, examples: [{ events: { retention_seconds: 2592000 } }] }
      responses:
        "200":
          description: The settings as they would be, and the events that they would delete.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/SettingsPreview" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/datasets/{dataset}/export/{table}:
    get:
      tags: [Datasets]
      operationId: exportTable
      x-role: admin
      x-streams: true
      summary: Download a whole table
      description: |
        Streams data or results as of one moment. Data has its upload column names, and as `jsonl` or `parquet` uploads
        again to the same data. Results name no hidden item. A kind that the dataset does not hold has no rows.

        An export that fails midway ends with a broken connection, never as a shorter file. `HEAD` only checks the request.
      parameters:
        - $ref: "#/components/parameters/dataset_path"
        - name: table
          in: path
          required: true
          description: |
            The data `ratings`, `items`, `dishes`, `shops`, `events`, `impressions`, `merges` or `texts`, or the results `cooccurrence`,
            `recommendations`, `words`, `word-pairs`, `neighbors`, `concordance`, `ngrams`, `keywords`, `top-restaurants`, `related` or `scenario`.
            `words`, `neighbors`, `concordance`, `ngrams`, `keywords` and `top-restaurants` take the parameters of their lists,
            `word-pairs` takes `mirrored` and `min_count`, and `dishes` takes `filtered`.
          schema: { type: string }
        - name: format
          in: query
          description: |
            `csv` is for spreadsheets: text that would start a formula gets a leading `'`. `hadoop` is the lines of
            MapReduce and Hive jobs, for `cooccurrence`, `recommendations`, `word-pairs` and `top-restaurants`; an ID that holds one of their separators is 422.
          schema: { type: string, enum: [csv, jsonl, parquet, hadoop], default: csv, x-go-type: string }
        - name: limit
          in: query
          description: |
            Keeps only the best of each user's `recommendations`, of each item's `related`, or of each group of `top-restaurants`, or the
            first rows of a list of words; by default all are kept. For `scenario` it replaces the scenario's own `limit`.
          schema: { type: integer, minimum: 1 }
        - name: include_seen
          in: query
          description: Keeps the `recommendations` of items that the user rated. By default only `hadoop` does.
          schema: { type: boolean }
        - { name: name, in: query, description: "For `scenario`, the one whose list each user gets.", schema: { type: string } }
        - { name: context, in: query, description: "For `scenario`, a JSON object for its expressions.", schema: { type: string } }
        - name: list_ids
          x-go-name: ListIDs
          in: query
          description: For `scenario`, adds the column `list_id`, with which impressions and clicks count in the reports.
          schema: { type: boolean, default: false }
        - name: bom
          in: query
          description: Whether `csv` starts with a byte order mark, for Excel. By default it does if its first 64 KB hold more than ASCII.
          schema: { type: boolean }
        - { name: q, in: query, description: "For `concordance` and `ngrams`, a word or a phrase.", schema: { type: string } }
        - { name: word, in: query, description: "For `neighbors`, the word whose they are.", schema: { type: string } }
        - { name: prefix, in: query, description: "For `words`, only those that start so.", schema: { type: string } }
        - { name: sort, in: query, description: "For `neighbors`, `concordance` and `keywords`, as in their lists.", schema: { type: string } }
        - name: filter
          in: query
          description: An expression that chooses texts for a table of words other than `word-pairs`, or restaurants for `top-restaurants`.
          schema: { type: string }
        - $ref: "#/components/parameters/fields"
        - $ref: "#/components/parameters/min_count"
        - $ref: "#/components/parameters/word_window"
        - $ref: "#/components/parameters/word_direction"
        - $ref: "#/components/parameters/mirrored"
        - $ref: "#/components/parameters/width"
        - $ref: "#/components/parameters/near"
        - $ref: "#/components/parameters/ngram_length"
        - $ref: "#/components/parameters/reference"
        - $ref: "#/components/parameters/rank_by"
        - $ref: "#/components/parameters/prior"
        - $ref: "#/components/parameters/min_dishes"
        - $ref: "#/components/parameters/group_by"
        - $ref: "#/components/parameters/filtered"
      responses:
        "200":
          description: The file.
          headers:
            Content-Disposition:
              description: Names the file after the dataset and the table.
              schema: { type: string }
          content:
            text/csv:
              schema: { type: string }
            application/jsonl:
              schema: { type: string }
            application/vnd.apache.parquet:
              schema: { type: string, format: binary }
            text/plain:
              schema: { type: string }
        default: { $ref: "#/components/responses/Problem" }

  /v1/jobs:
    get:
      tags: [Jobs]
      operationId: listJobs
      x-role: read
      summary: List jobs, newest first
      description: A finished job is kept for a week.
      parameters:
        - { name: dataset, in: query, description: Only this dataset's jobs., schema: { type: string } }
        - $ref: "#/components/parameters/record_limit"
        - $ref: "#/components/parameters/offset"
      responses:
        "200":
          description: The jobs.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Jobs" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/jobs/{id}:
    get:
      tags: [Jobs]
      operationId: getJob
      x-role: read
      summary: Show a job
      parameters:
        - $ref: "#/components/parameters/id_path"
      responses:
        "200": { $ref: "#/components/responses/Job" }
        default: { $ref: "#/components/responses/Problem" }
    delete:
      tags: [Jobs]
      operationId: cancelJob
      x-role: admin
      summary: Cancel a job
      description: The data stays, and the previous results serve until the next change. A finished job gives 409, and so does an erasure.
      parameters:
        - $ref: "#/components/parameters/id_path"
      responses:
        "200": { $ref: "#/components/responses/Job" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/datasets/{dataset}/tokens:
    post:
      tags: [Keys]
      operationId: createToken
      x-role: write
      x-token: true
      x-public-key: true
      summary: Make a token for one user's browser
      description: |
        Without `user`, the token is for a new anonymous visitor. A `public` key may ask for that, and for nothing else.
        A visitor's own token gets a new one for the same visitor, for up to a year from the first.
        A token ends when its key is revoked, its user merged into another or erased, or its dataset deleted.
      parameters:
        - $ref: "#/components/parameters/dataset_path"
      requestBody:
        content:
          application/json:
            schema: { $ref: "#/components/schemas/TokenRequest" }
      responses:
        "200":
          description: The token.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Token" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/keys:
    post:
      tags: [Keys]
      operationId: createKey
      x-role: admin
      x-all-datasets: true
      summary: Make a key
      description: The first must be an `admin` of all datasets. From then on every request needs a key.
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/KeyRequest" }
      responses:
        "201":
          description: The key, whose secret is shown this once.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Key" }
        default: { $ref: "#/components/responses/Problem" }
    get:
      tags: [Keys]
      operationId: listKeys
      x-role: admin
      x-all-datasets: true
      summary: List the keys, oldest first
      parameters:
        - $ref: "#/components/parameters/record_limit"
        - $ref: "#/components/parameters/offset"
      responses:
        "200":
          description: The keys, without their secrets.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Keys" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/keys/{id}:
    delete:
      tags: [Keys]
      operationId: revokeKey
      x-role: admin
      x-all-datasets: true
      summary: Revoke a key
      description: Every server refuses it within a second. The last `admin` of all datasets gives 409.
      parameters:
        - $ref: "#/components/parameters/id_path"
      responses:
        "204": { description: It is revoked. }
        default: { $ref: "#/components/responses/Problem" }

  /healthz:
    get:
      tags: [Server]
      operationId: getHealth
      x-role: none
      security: []
      summary: Say that the process is alive
      responses:
        "200": { $ref: "#/components/responses/Status" }
        default: { $ref: "#/components/responses/Problem" }

  /readyz:
    get:
      tags: [Server]
      operationId: getReadiness
      x-role: none
      security: []
      summary: Say whether requests can be served
      responses:
        "200": { $ref: "#/components/responses/Status" }
        default: { $ref: "#/components/responses/Problem" }

  /metrics:
    get:
      tags: [Server]
      operationId: getMetrics
      x-role: read
      x-all-datasets: true
      summary: Give metrics for Prometheus
      responses:
        "200":
          description: The metrics.
          content:
            text/plain:
              schema: { type: string }
        default: { $ref: "#/components/responses/Problem" }

components:
  securitySchemes:
    key: { type: http, scheme: bearer }

  parameters:
    dataset_path:
      { name: dataset, in: path, required: true, schema: { type: string, pattern: "^[a-z0-9][a-z0-9_-]{0,62}$" } }
    user_path: { name: user, in: path, required: true, schema: { type: string } }
    user_override: { name: user, in: query, description: Overrides the path's., schema: { type: string } }
    item_path: { name: item, in: path, required: true, schema: { type: string } }
    item_override: { name: item, in: query, description: Overrides the path's., schema: { type: string } }
    id_path: { name: id, in: path, required: true, schema: { type: string } }
    id_override: { name: id, in: query, description: Overrides the path's., schema: { type: string } }
    word_path: { name: word, in: path, required: true, schema: { type: string } }
    word_override: { name: word, in: query, description: Overrides the path's., schema: { type: string } }

    limit: { name: limit, in: query, schema: { type: integer, minimum: 1, maximum: 1000, default: 10 } }
    record_limit: { name: limit, in: query, schema: { type: integer, minimum: 1, maximum: 1000, default: 1000 } }
    offset: { name: offset, in: query, schema: { type: integer, minimum: 0, default: 0 } }
    exclude:
      name: exclude
      in: query
      description: An item to leave out, before the limit applies. Repeatable.
      schema: { type: array, items: { type: string } }
    category:
      name: category
      in: query
      description: Keep only items of this category, before the limit applies. Repeatable, for any of several.
      schema: { type: array, items: { type: string } }
    filter:
      name: filter
      in: query
      description: |
        Keep the items for which this expression is true, such as `item.price < 50 && "EU" in item.regions`. It sees `item`,
        `anchor`, `context` and `now()`. An item that lacks a property which it needs is dropped.
      schema: { type: string }
    boost:
      name: boost
      in: query
      description: |
        Multiply the figure that the list is sorted by, where that is above 0, by this expression, such as
        `item.brand == "own" ? 1.5 : 1`. Where it cannot be worked out it is 1, and below 0 it is 0.
      schema: { type: string }
    max_per:
      name: max_per
      in: query
      description: The most rows with one value of a property, such as `brand:2`. Repeatable. Items without it are not limited.
      schema: { type: array, items: { type: string } }
    fields:
      name: fields
      in: query
      description: The properties to add to each row, such as `price,image`, or `*` for all.
      schema: { type: string }
    context:
      name: context
      in: query
      description: A JSON object for the expressions, such as `{"region":"EU"}`.
      schema: { type: string }
    text_filter:
      name: filter
      in: query
      description: Use only the texts for which this expression is true, such as `text.year < 1900`. It sees their properties and `text.name`.
      schema: { type: string }
    word_window:
      name: window
      in: query
      description: How many positions away a neighbor may be, in place of the setting.
      schema: { type: integer, minimum: 1 }
    word_direction:
      name: direction
      in: query
      description: On which side a neighbor may be, in place of the setting.
      schema: { type: string, enum: [both, left, right], x-go-type: string }
    mirrored:
      name: mirrored
      in: query
      description: With `false`, each pair of words comes once, in its commoner order.
      schema: { type: boolean, default: true }
    width:
      name: width
      in: query
      description: How many tokens of context a line has on each side.
      schema: { type: integer, minimum: 0, maximum: 100, default: 6 }
    near:
      name: near
      in: query
      description: Only the lines in which this word is a neighbor of the match, within `window` and `direction`.
      schema: { type: string }
    ngram_length:
      name: "n"
      in: query
      description: How many words an n-gram has.
      schema: { type: integer, minimum: 2, maximum: 6, default: 3 }
    reference:
      name: reference
      in: query
      description: The dataset with all of whose texts to compare. The key must be for both.
      schema: { type: string }
    rank_by:
      name: rank_by
      in: query
      description: "`bayesian` adds `prior` imaginary dishes, rated at the mean of all dishes that count."
      schema: { type: string, enum: [mean, sales_weighted, bayesian], default: mean, x-go-type: string }
    prior: { name: prior, in: query, schema: { type: number, format: double, minimum: 0, default: 5 } }
    min_dishes:
      name: min_dishes
      in: query
      description: Leave out restaurants with fewer dishes that count.
      schema: { type: integer, format: int64, minimum: 0, default: 1 }
    restaurant_filter:
      name: filter
      in: query
      description: |
        Keep the restaurants for which this expression is true, such as `restaurant.city == "Lyon"`. It sees their shops'
        properties, `restaurant.id` and `restaurant.name`.
      schema: { type: string }
    group_by:
      name: group_by
      in: query
      description: |
        Rank the restaurants of each value of this property apart. `rank`, `limit` and `offset` then count within each group.
        With a list, a restaurant is in the group of every element.
      schema: { type: string }
    filtered:
      name: filtered
      in: query
      description: Only the dishes that do not count for this reason.
      schema: { type: string, enum: [excluded, zero_rating, low_sales, any], x-go-type: string }
    scenario_path: { name: name, in: path, required: true, schema: { type: string, pattern: "^[a-z0-9][a-z0-9_-]{0,62}$" } }
    experiment_path: { name: name, in: path, required: true, schema: { type: string, pattern: "^[a-z0-9][a-z0-9_-]{0,62}$" } }
    record:
      name: record
      in: query
      description: |
        Store the rows as the user's impressions. This takes the role `write`, or a token. Under heavy traffic or behind
        a long upload, they are stored shortly after the answer.
      schema: { type: boolean, default: false }
    scenario_limit:
      { name: limit, in: query, description: The default is the scenario's own., schema: { type: integer, minimum: 1, maximum: 1000 } }
    scenario_explain:
      { name: explain, in: query, description: "Add `because` and `boost` to each row.", schema: { type: boolean, default: false } }
    word_sort:
      name: sort
      in: query
      schema: { type: string, enum: [relative_frequency, pmi, log_dice, t_score, llr, count], x-go-type: string }
    min_count:
      { name: min_count, in: query, description: Leave out rarer pairs., schema: { type: integer, format: int64, minimum: 0, default: 1 } }
    include_seen:
      { name: include_seen, in: query, description: Keep the items that the user rated., schema: { type: boolean, default: false } }
    fallback:
      name: fallback
      in: query
      description: Top up a list that the model cannot fill, with score 0.
      schema: { type: boolean, default: true }
    for_you_include_seen:
      name: include_seen
      in: query
      description: Keep the items for which the user has a goal event.
      schema: { type: boolean, default: false }
    for_you_fallback:
      name: fallback
      in: query
      description: Also list items that no event leads to, and that are only popular.
      schema: { type: boolean, default: true }
    explain:
      { name: explain, in: query, description: "Add `because` to each row.", schema: { type: boolean, default: false } }

    k: { name: k, in: query, description: The length of the lists to score., schema: { type: integer, minimum: 1, maximum: 1000, default: 20 } }
    holdout:
      name: holdout
      in: query
      description: The share of each user's ratings to hold out.
      schema: { type: number, format: double, minimum: 0.01, maximum: 0.9, default: 0.2 }
    split:
      name: split
      in: query
      description: |
        Hold out each user's latest ratings, any, or for some users the one and for some the other. A tuning's default
        is `mixed`. An evaluation's is `time` where most ratings have one, and otherwise `random`.
      schema: { type: string, enum: [time, random, mixed], x-go-type: string }
    seed:
      { name: seed, in: query, description: Decides the split., schema: { type: integer, format: uint32, minimum: 0, default: 0 } }

    wait:
      name: wait
      in: query
      description: Answer once the results include this change. Otherwise the answer comes once the change is durable.
      schema: { type: boolean, default: false }
    timeout:
      name: timeout
      in: query
      description: The seconds after which `wait=true` answers with 202.
      schema: { type: number, format: double, minimum: 0, maximum: 3600, default: 60 }
    dry_run:
      { name: dry_run, in: query, description: "Read, check and report, but store nothing.", schema: { type: boolean, default: false } }
    mode:
      name: mode
      in: query
      description: "`replace` swaps all of the dataset's data of this kind for the upload, atomically."
      schema: { type: string, enum: [merge, replace], default: merge, x-go-type: string }
    on_error:
      name: on_error
      in: query
      description: |
        `fail`: one bad row gives 422 and nothing is stored. `skip`: bad rows are counted and listed.
        With `mode=replace` the default is always `fail`.
      schema: { type: string, enum: [fail, skip], x-go-type: string }
    columns:
      name: columns
      in: query
      description: |
        Which column is which, by header name or position from 1, as in `user:SessionId,item:2`. Only those named are read.
        For items, texts and shops, any other name on the left makes a property, and `*` takes all the remaining columns.
        In JSON, a name may be a path such as `events.aid`. Through an array, it makes a row for each element.
      schema: { type: string }
    encoding:
      name: encoding
      in: query
      description: The text's encoding, such as `gbk`. The default is the `charset` in `Content-Type`, or UTF-8; a BOM settles it.
      schema: { type: string }
    time_format:
      { name: time_format, in: query, description: "How times are written, such as `%d/%m/%Y`.", schema: { type: string } }
    timezone:
      { name: timezone, in: query, description: The zone of times that name none. The default is UTC., schema: { type: string } }
    separator:
      { name: separator, in: query, description: What stands between columns. The default is told from the content., schema: { type: string } }
    header:
      { name: header, in: query, description: Whether there is a header row. The default is told from the content., schema: { type: boolean } }
    sheet:
      { name: sheet, in: query, description: Which sheet of a workbook to read., schema: { type: string } }
    include:
      name: include
      in: query
      description: Which files of a zip archive to read, as a name or a pattern such as `ratings*.csv`. The default is all.
      schema: { type: string }
    missing:
      name: missing
      in: query
      description: A spelling of an empty cell, such as `NA`. Repeatable.
      schema: { type: array, items: { type: string } }
      x-go-type-skip-optional-pointer: false
    layout:
      name: layout
      in: query
      description: |
        For a file whose lines are no single records. Under `baskets` a line is one basket's items, which get a made-up user.
        Under `lists` it is a user and then that user's items.
      schema: { type: string, enum: [baskets, lists], x-go-type: string }
    category_separator:
      name: category_separator
      in: query
      description: What stands between a cell's categories, such as `,` or `space`. The default is `|`.
      schema: { type: string }
    event_type:
      name: type
      in: query
      description: The type of the events that name none, such as `purchase`. Without it they are of the type `view`.
      schema: { type: string }
    log_kind:
      name: format
      in: query
      description: Read an nginx access log, whose lines may each be in a log shipper's JSON envelope.
      schema: { type: string, enum: [nginx], x-go-type: string }
    log_format:
      name: log_format
      in: query
      description: The log's format, in nginx's syntax. The default is `combined`, or the `main` of the stock nginx.conf.
      schema: { type: string }
    item_pattern:
      name: item_pattern
      in: query
      description: A regular expression over a request's URI, whose first group is the item. Required for a log.
      schema: { type: string }
    user_field:
      name: user_field
      in: query
      description: The variable that identifies a user. The default is `remote_addr`.
      schema: { type: string }
    id_field:
      name: id_field
      in: query
      description: The variable that identifies a line, such as `request_id`.
      schema: { type: string }
    ignore_robots:
      name: ignore_robots
      in: query
      description: Count the requests of robots, such as search engines' crawlers, as `ignored`. They are told by the log's user agent.
      schema: { type: boolean, default: false }
    idempotency_key:
      name: Idempotency-Key
      in: header
      description: For 24 hours, a retry under the same key gets the first answer and changes nothing. With another body it gets 409.
      schema: { type: string, maxLength: 255 }

  requestBodies:
    File:
      required: true
      description: The file itself under any `Content-Type`, a zip archive of files, or a form of them. The format is told from the content.
      content:
        multipart/form-data:
          schema:
            type: object
            properties:
              file: { type: string, format: binary }
        "*/*":
          schema: { type: string }

  responses:
    Problem:
      description: |
        400: a bad or unknown parameter. 401, 403: a missing or insufficient key. 404: an unknown dataset or record.
        409: a conflict. 413: past a limit. 422: unusable content. 429, 503: not now; see `Retry-After`.
      content:
        application/problem+json:
          schema: { $ref: "#/components/schemas/Problem" }
    Uploaded:
      description: The rows are stored. With `wait=true` the job has ended.
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Report" }
    StillBuilding:
      description: The rows are stored, but the wait for the job ran out.
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Report" }
    ScoredItems:
      description: The items, best first.
      content:
        application/json:
          schema: { $ref: "#/components/schemas/ScoredItems" }
    ScenarioItems:
      description: The items, best first.
      content:
        application/json:
          schema: { $ref: "#/components/schemas/ScenarioItems" }
    Experiment:
      description: The experiment, with its defaults filled in.
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Experiment" }
    Scenario:
      description: The scenario, with its defaults filled in.
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Scenario" }
    Settings:
      description: The settings.
      headers:
        Link:
          description: After a change, each build that it started, as `</v1/jobs/12>; rel="monitor"`. The path starts with a proxy's `X-Forwarded-Prefix`, if there is one.
          schema: { type: string }
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Settings" }
    Job:
      description: The job.
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Job" }
    Erased:
      description: The record is gone from the data, and the job is done once it is gone from the results. 202 says that the wait for that ran out.
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Job" }
    Merged:
      description: The merge is in force, and the job is done once the earlier data has been moved. 202 says that the wait for that ran out.
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Job" }
    Status:
      description: All is well.
      content:
        application/json:
          schema:
            type: object
            required: [status]
            properties:
              status: { type: string, examples: [ok] }

  schemas:
    Problem:
      type: object
      description: RFC 9457.
      required: [type, title, status, code, detail, request_id]
      properties:
        type: { type: string }
        title: { type: string }
        status: { type: integer }
        code: { type: string, description: "Stable, for programs to match on. docs/errors.md lists them.", examples: [bad_rows] }
        detail: { type: string, description: The cause and the remedy. }
        request_id: { type: string }
        errors: { $ref: "#/components/schemas/RowErrors" }
        suggestions: { type: array, description: "For `word_not_found`, the words that may have been meant.", items: { type: string } }
    RowErrors:
      x-go-type-skip-optional-pointer: true
      type: array
      description: The first 100 bad rows.
      maxItems: 100
      items: { $ref: "#/components/schemas/RowError" }
    RowError:
      type: object
      required: [line, column, message]
      properties:
        file: { type: string, description: "The file's name, in a form or a zip archive." }
        line: { type: integer }
        column: { type: string, description: "The field, such as `rating`; empty for the row as a whole." }
        message: { type: string }
    Report:
      type: object
      required: [rows, stored, duplicates, skipped, ignored, errors, job, format, header, columns]
      properties:
        rows: { type: integer, format: int64, description: The sum of the next four. }
        stored: { type: integer, format: int64 }
        duplicates: { type: integer, format: int64, description: "Rows that a later row of the upload replaces or adds to, and events whose `id` was seen." }
        skipped: { type: integer, format: int64, description: Bad rows. }
        ignored: { type: integer, format: int64, description: Well-formed rows that hold no record. }
        errors: { $ref: "#/components/schemas/RowErrors" }
        job:
          description: The build that will include the upload; null where none is needed.
          oneOf: [{ $ref: "#/components/schemas/Job" }, { type: "null" }]
        notes: { type: array, description: Advice on what was read., items: { type: string } }
        properties:
          type: object
          description: For an upload of items, the type of each property that it made.
          additionalProperties: { $ref: "#/components/schemas/PropertyType" }
        dry_run: { type: boolean }
        format: { type: string, description: How the (first) file was read., examples: [csv] }
        compression: { type: string, examples: [gzip] }
        sheet: { type: string }
        separator: { type: string }
        header: { type: boolean }
        encoding: { type: string }
        columns:
          type: object
          description: For each field, its header name or position.
          additionalProperties: { type: string }
        ignored_columns: { $ref: "#/components/schemas/IgnoredColumns" }
    IgnoredColumns:
      x-go-type-skip-optional-pointer: true
      type: array
      description: The columns and keys that were not read, by name or else by position. At most 200 are listed.
      items: { type: string }
    Inspection:
      type: object
      required: [kinds]
      properties:
        kinds:
          type: array
          description: The kinds of data that the file could be, likeliest first.
          items: { $ref: "#/components/schemas/InspectedKind" }
    InspectedKind:
      type: object
      description: How an upload of this kind would read the start of the file.
      required: [kind, rows, errors, notes, format, header, columns, ignored_columns, file_columns]
      properties:
        kind: { type: string, examples: [ratings] }
        rows:
          type: array
          description: The first ten rows as they would be stored. It is empty where there is a `problem`.
          items: { $ref: "#/components/schemas/InspectedRow" }
        problem:
          type: object
          description: Why the file cannot be read as this kind. Some bad rows among good ones are only `errors`.
          required: [code, detail]
          properties:
            code: { type: string, examples: [unknown_columns] }
            detail: { type: string, description: The cause and the remedy. }
        errors: { $ref: "#/components/schemas/RowErrors" }
        notes: { type: array, description: Advice on what was read., items: { type: string } }
        format: { type: string, description: "As in an upload's report, or empty if it is not known.", examples: [csv, nginx] }
        compression: { type: string, examples: [gzip] }
        sheet: { type: string }
        separator: { type: string }
        header: { type: boolean }
        encoding: { type: string }
        columns:
          type: object
          description: For each field, its header name or position.
          additionalProperties: { type: string }
        ignored_columns: { $ref: "#/components/schemas/IgnoredColumns" }
        file_columns:
          type: array
          description: The file's own columns or keys, up to 200, whether or not they are read.
          items: { $ref: "#/components/schemas/FileColumn" }
    FileColumn:
      type: object
      required: [name, examples]
      properties:
        name: { type: string, description: Its name in the header or its path in JSON. It is empty without a header. }
        position: { type: integer, description: From 1. JSON has none. }
        examples: { type: array, description: "Its cells in the first rows, shortened if they are long.", items: { type: string } }
    InspectedRow:
      type: object
      description: A record, with the fields of its kind. Those that it lacks are absent.
      properties:
        user: { type: string }
        item: { type: string }
        rating: { type: number, format: double }
        time: { type: string, format: date-time }
        id: { type: string }
        type: { type: string }
        value: { type: number, format: double }
        session: { type: string }
        order: { type: string }
        list_id: { type: string }
        title: { type: string }
        categories: { type: array, items: { type: string } }
        hidden: { type: boolean }
        properties: { $ref: "#/components/schemas/Properties" }
        dish_id: { type: string }
        dish_name: { type: string }
        restaurant_id: { type: string }
        restaurant_name: { type: string }
        price: { type: number, format: double }
        sales: { type: integer, format: int64 }
        name: { type: string }
        text: { type: string, description: The start of the text. }
    Job:
      type: object
      required: [id, dataset, type, kind, state, progress, result, error, created_at, finished_at, retry_at]
      properties:
        id: { type: string }
        dataset: { type: string }
        type: { type: string, examples: [build, train, evaluate, tune, erase] }
        kind: { type: string, description: The kind of data that it works on., examples: [ratings] }
        state: { type: string, enum: [queued, running, done, failed, cancelled] }
        progress: { type: number, format: double, minimum: 0, maximum: 1 }
        result:
          type: [object, "null"]
          description: |
            For a build: the `version` that it made, the `milliseconds` that it took, and counts of the data.
            For a build that was cancelled because a later one does its work: that job's ID, as `replaced_by`.
            For an erasure: how many `ratings`, `events`, `impressions`, `items`, `texts`, `dishes`, `shops`, `pins`, `merges` and `bad_messages` it `removed`;
            for one of many users, `users_found`; and a `warning` if Redis may still hold what was erased.
            For a merge: how many `merges` shared the job, and how many `events`, `impressions` and `ratings` it `moved`.
            For the others: a `Training`, an `Evaluation` or a `Tuning`.
          additionalProperties: true
          x-go-type: json.RawMessage
          x-go-type-skip-optional-pointer: true
        error: { type: [string, "null"], description: "Why it failed or, while it is queued, what it waits for, such as memory or a `covisit-spark` worker." }
        created_at: { type: string, format: date-time }
        finished_at: { type: [string, "null"], format: date-time }
        retry_at: { type: [string, "null"], format: date-time, description: When a failed job will be tried again. }

    Version:
      { type: integer, format: int64, description: Rises whenever the results behind the list change. }
    BuiltAt:
      { type: [string, "null"], format: date-time, description: When they were built; null where there is no data. }
    ScoredItems:
      type: object
      required: [results, version, built_at]
      properties:
        results: { type: array, items: { $ref: "#/components/schemas/ScoredItem" } }
        version: { $ref: "#/components/schemas/Version" }
        built_at: { $ref: "#/components/schemas/BuiltAt" }
        notes: { $ref: "#/components/schemas/ListNotes" }
    ScoredItem:
      type: object
      required: [item, score]
      properties:
        item: { type: string }
        title: { $ref: "#/components/schemas/Title" }
        score: { type: number, format: double }
        source:
          type: string
          enum:
            [model, category, popular, trending, rising, for-you, recommendations, up-next, again, similar, related, alike, bought-together,
             newest, pin, explore, candidates]
          description: |
            In a scenario's list: the source's name, `pin`, `explore`, or `candidates` for one that no source scored.
            Elsewhere `model` scores its rows, and the others top the list up. Absent where a list has only one source.
        because:
          type: array
          description: The five largest terms of the score, by the user's item that each comes from. Hidden items are not named.
          items: { $ref: "#/components/schemas/Reason" }
        properties: { $ref: "#/components/schemas/Properties", x-go-type-skip-optional-pointer: false }
        boost: { $ref: "#/components/schemas/BoostFactor" }
    Reason:
      type: object
      required: [item, contribution]
      properties:
        item: { type: string }
        title: { $ref: "#/components/schemas/Title" }
        contribution: { type: number, format: double }
    UserLists:
      type: object
      required: [results, version, built_at]
      properties:
        results:
          type: array
          items: { $ref: "#/components/schemas/UserList" }
        version: { $ref: "#/components/schemas/Version" }
        built_at: { $ref: "#/components/schemas/BuiltAt" }
        notes: { $ref: "#/components/schemas/ListNotes" }
    UserList:
      type: object
      required: [user, results]
      properties:
        user: { type: string }
        results: { type: array, items: { $ref: "#/components/schemas/ScoredItem" } }
    Accuracy:
      type: object
      description: How lists of `k` items did on the held-out ratings.
      required: [recall, ndcg, hit_rate, coverage, popularity_bias]
      properties:
        recall: { type: number, format: double, description: The mean share of a user's held-out items that the list has. }
        ndcg: { type: number, format: double, description: "Discounted cumulative gain, over that of the best possible list." }
        hit_rate: { type: number, format: double, description: The share of lists that have any held-out item. }
        coverage: { type: number, format: double, description: The share of items that are in some list. }
        popularity_bias: { type: number, format: double, description: "The listed items' mean popularity, over that of the rated ones." }
    Candidate:
      type: object
      required: [settings, accuracy, seconds]
      properties:
        settings: { $ref: "#/components/schemas/RatingSettings" }
        accuracy: { $ref: "#/components/schemas/Accuracy" }
        seconds: { type: number, format: double }
    Evaluation:
      type: object
      required: [k, holdout, split, seed, users, trained, held_out, settings, accuracy, seconds, baseline]
      properties:
        k: { type: integer }
        holdout: { type: number, format: double }
        split: { type: string }
        seed: { type: integer, format: uint32 }
        users: { type: integer, description: How many were scored. }
        trained: { type: integer, description: The ratings that the model saw. }
        held_out: { type: integer, description: The ratings that it was scored on. }
        settings: { $ref: "#/components/schemas/RatingSettings" }
        accuracy: { $ref: "#/components/schemas/Accuracy" }
        seconds: { type: number, format: double }
        baseline: { $ref: "#/components/schemas/Accuracy", description: That of listing the most popular items. }
    Tuning:
      type: object
      description: While the search runs, it has only `candidates`, `current_too_large` and `applied`.
      required: [candidates, applied]
      properties:
        k: { type: integer }
        holdout: { type: number, format: double }
        split: { type: string }
        seed: { type: integer, format: uint32 }
        users: { type: integer, description: How many were scored. }
        folds: { type: integer, description: The splits that each accuracy is a mean over. }
        candidates:
          { type: array, description: "In the order tried, from the current settings.", items: { $ref: "#/components/schemas/Candidate" } }
        current_too_large:
          { type: boolean, description: "The current settings did not fit in the server's memory, so they are not the first candidate." }
        best: { $ref: "#/components/schemas/Candidate" }
        baseline: { $ref: "#/components/schemas/Accuracy", description: That of listing the most popular items. }
        applied: { type: boolean, description: Whether the best is now the dataset's settings. }
        notes: { type: array, items: { type: string } }
    Training:
      type: object
      required: [events, users, items, orders, events_left_out, ranker, cut_short, replaced, cases, k, model, baselines, previous, notes]
      properties:
        version: { $ref: "#/components/schemas/Version" }
        milliseconds: { type: integer, format: int64 }
        events: { type: integer, format: int64, description: The events and ratings that it was trained on. }
        users: { type: integer, format: int64 }
        items: { type: integer, format: int64, description: With those of the catalog that have no events. }
        orders: { type: integer, format: int64 }
        events_left_out: { type: integer, format: int64, description: The older events that did not fit in memory. }
        ranker: { type: string, enum: [learned, fixed_sum], x-go-type: string }
        cut_short: { type: boolean, description: Whether the budget ran out. }
        replaced: { type: boolean, description: "False if it validated clearly worse than the model that serves, which then stays." }
        cases: { type: integer, description: "The held-out events that were predicted. Without any, the scores are null." }
        k: { type: integer, description: The length of the lists that were scored. }
        model: { $ref: "#/components/schemas/NextItemAccuracy" }
        baselines: { $ref: "#/components/schemas/Baselines" }
        previous: { $ref: "#/components/schemas/ModelComparison" }
        notes: { type: array, items: { type: string } }
    NextItemAccuracy:
      type: [object, "null"]
      required: [hit_rate, mrr, ndcg]
      properties:
        hit_rate: { type: number, format: double }
        mrr: { type: number, format: double }
        ndcg: { type: number, format: double }
    Baselines:
      type: [object, "null"]
      description: The most popular items, those that follow the last item, the user's own, and a fixed sum of the model's signals.
      required: [popular, followers, own_history, fixed_sum]
      properties:
        popular: { $ref: "#/components/schemas/NextItemAccuracy" }
        followers: { $ref: "#/components/schemas/NextItemAccuracy" }
        own_history: { $ref: "#/components/schemas/NextItemAccuracy" }
        fixed_sum: { $ref: "#/components/schemas/NextItemAccuracy" }
    ModelComparison:
      type: [object, "null"]
      description: The new model and the one before it, on the same cases; null where they were not compared.
      required: [cases, model, previous]
      properties:
        cases: { type: integer }
        model: { $ref: "#/components/schemas/NextItemAccuracy" }
        previous: { $ref: "#/components/schemas/NextItemAccuracy" }
    ForYouRequest:
      type: object
      examples: [{ events: [{ item: i101, type: view }, { item: i102, type: cart }] }]
      properties:
        user: { type: string }
        events: { type: array, maxItems: 10000, description: Oldest first., items: { $ref: "#/components/schemas/ForYouEvent" } }
    ForYouEvent:
      type: object
      required: [item]
      properties:
        item: { type: string }
        type: { type: string, default: view }
        time:
          type: [string, number]
          description: As in an upload. Absent, it is a minute after the event before.
          x-go-type: time.Time
        value: { type: number, format: double }
        session: { type: string }
        order: { type: string }
    DueItems:
      type: object
      required: [results, version, built_at]
      properties:
        results: { type: array, items: { $ref: "#/components/schemas/DueItem" } }
        version: { $ref: "#/components/schemas/Version" }
        built_at: { $ref: "#/components/schemas/BuiltAt" }
        notes: { $ref: "#/components/schemas/ListNotes" }
    DueItem:
      type: object
      required: [item, score, orders, last_bought, interval_seconds]
      properties:
        item: { type: string }
        title: { $ref: "#/components/schemas/Title" }
        score: { type: number, format: double, description: "How due it is, above 0." }
        orders: { type: integer, description: The user's orders that hold it. }
        last_bought: { type: string, format: date-time }
        interval_seconds:
          type: [number, "null"]
          format: double
          description: The mean time between those orders, or else an estimate from other buyers of this and other items; null without either.
        properties: { $ref: "#/components/schemas/Properties", x-go-type-skip-optional-pointer: false }
        boost: { $ref: "#/components/schemas/BoostFactor" }
    BoughtTogetherItems:
      type: object
      required: [results, version, built_at]
      properties:
        results: { type: array, items: { $ref: "#/components/schemas/BoughtTogetherItem" } }
        version: { $ref: "#/components/schemas/Version" }
        built_at: { $ref: "#/components/schemas/BuiltAt" }
        notes: { $ref: "#/components/schemas/ListNotes" }
    BoughtTogetherItem:
      type: object
      required: [item, score, together, confidence, lift]
      properties:
        item: { type: string }
        title: { $ref: "#/components/schemas/Title" }
        score: { type: number, format: double, description: "The G² of the orders with and without each item; negative below chance." }
        together: { type: integer, format: int64, description: "The orders that hold both a, which was asked about, and this item b." }
        confidence: { type: number, format: double, description: together / orders(a) }
        lift: { type: number, format: double, description: together × all orders / (orders(a) × orders(b)) }
        properties: { $ref: "#/components/schemas/Properties", x-go-type-skip-optional-pointer: false }
        boost: { $ref: "#/components/schemas/BoostFactor" }
    Ratings:
      type: object
      required: [results, version, built_at]
      properties:
        results:
          type: array
          items: { $ref: "#/components/schemas/Rating" }
        version: { $ref: "#/components/schemas/Version" }
        built_at: { $ref: "#/components/schemas/BuiltAt" }
        notes: { $ref: "#/components/schemas/ListNotes" }
    Rating:
      type: object
      required: [item, rating, time]
      properties:
        item: { type: string }
        title: { $ref: "#/components/schemas/Title" }
        rating: { type: number, format: double }
        time: { type: [string, "null"], format: date-time }
        properties: { $ref: "#/components/schemas/Properties", x-go-type-skip-optional-pointer: false }
        boost: { $ref: "#/components/schemas/BoostFactor" }
    Basket:
      type: object
      required: [items]
      properties:
        items:
          type: array
          items: { $ref: "#/components/schemas/BasketItem" }
    BasketItem:
      type: object
      required: [item]
      properties:
        item: { type: string }
        rating:
          type: number
          format: double
          default: 1
          description: If it is left out, it is 1, or `ratings.min_rating` where that is higher.
    Title: { type: string, description: From the catalog; absent where it has none. }
    CatalogItem:
      type: object
      required: [item, categories, hidden]
      properties:
        item: { type: string }
        title: { $ref: "#/components/schemas/Title" }
        categories: { type: array, items: { type: string } }
        hidden: { type: boolean, description: A hidden item is in no list. }
        properties: { $ref: "#/components/schemas/Properties" }
    CatalogItems:
      type: object
      required: [results, total, version, built_at]
      properties:
        results: { type: array, items: { $ref: "#/components/schemas/CatalogItem" } }
        total: { type: integer, description: "How many items match, on all pages." }
        version: { $ref: "#/components/schemas/Version" }
        built_at: { $ref: "#/components/schemas/BuiltAt" }
    PropertyType: { type: string, enum: [number, text, boolean, time, list] }
    Properties:
      type: object
      description: |
        An item's, a text's or a restaurant's properties by name, without those that it lacks. Each is a number, a string, true or false, a time in
        RFC 3339, or an array of strings. A list's rows have those that `fields` names.
      additionalProperties: true
      x-go-type: map[string]json.RawMessage
    BoostFactor:
      type: number
      format: double
      description: What the row's figure was multiplied by. A `score` includes it, and other figures do not.
    ListNotes: { type: array, description: "Advice, such as why the list is empty.", items: { type: string } }
    Users:
      type: object
      required: [results]
      properties:
        results: { type: array, items: { $ref: "#/components/schemas/User" } }
    User:
      type: object
      required: [user]
      properties:
        user: { type: string }
    UserEvents:
      type: object
      required: [results, version, built_at]
      properties:
        results: { type: array, items: { $ref: "#/components/schemas/UserEvent" } }
        version: { $ref: "#/components/schemas/Version" }
        built_at: { $ref: "#/components/schemas/BuiltAt" }
        notes: { $ref: "#/components/schemas/ListNotes" }
    UserEvent:
      type: object
      required: [item, type, time]
      properties:
        item: { type: string }
        title: { $ref: "#/components/schemas/Title" }
        type: { type: string, examples: [view, purchase] }
        time: { type: string, format: date-time }
        value: { type: number, format: double }
        session: { type: string }
        order: { type: string }
        list_id: { type: string }
        id: { type: string }
        properties: { $ref: "#/components/schemas/Properties", x-go-type-skip-optional-pointer: false }
    Merge:
      type: object
      required: [into]
      properties:
        into: { type: string, description: The user whom the ID is to count for., examples: [u1] }

    Scenarios:
      type: object
      required: [results]
      properties:
        results: { type: array, items: { $ref: "#/components/schemas/Scenario" } }
    Scenario:
      type: object
      required: [sources]
      examples: [{ sources: [recommendations, popular], filter: item.stock > 0, max_per: { brand: 2 }, fields: [price] }]
      properties:
        name: { type: string, description: "In an answer. A body may repeat the path's." }
        sources:
          type: array
          minItems: 1
          description: They fill the list in turn.
          items:
            type: string
            enum: [for-you, recommendations, up-next, again, similar, related, alike, bought-together, popular, trending, rising, newest]
            x-go-type: string
        filter: { type: string, description: As the parameter of that name. }
        boost: { type: string, description: As the parameter of that name. }
        max_per:
          type: object
          description: For a property, the most rows with one value of it.
          additionalProperties: { type: integer, minimum: 1 }
        pins: { type: array, maxItems: 100, items: { $ref: "#/components/schemas/Pin" } }
        include_seen: { type: boolean, default: false, description: Keep the items that the user has rated or played. }
        explore:
          type: number
          format: double
          minimum: 0
          maximum: 1
          default: 0
          description: The share of the places that go to seldom-shown items which suit the user.
        fatigue: { $ref: "#/components/schemas/Fatigue" }
        fields: { type: array, description: The properties to add to each row., items: { type: string } }
        limit: { type: integer, minimum: 1, maximum: 1000, default: 10 }
        public: { type: boolean, default: false, description: Lets a token get its own user's list. }
    Fatigue:
      type: [object, "null"]
      description: Drops an item that the user was shown so often, within so many days, without a click.
      required: [shown, days]
      properties:
        shown: { type: integer, minimum: 1, maximum: 1000 }
        days: { type: number, format: double, exclusiveMinimum: 0, maximum: 365 }
    ScenarioItems:
      type: object
      required: [results, version, built_at, list_id]
      properties:
        results: { type: array, items: { $ref: "#/components/schemas/ScoredItem" } }
        version: { $ref: "#/components/schemas/Version" }
        built_at: { $ref: "#/components/schemas/BuiltAt" }
        notes: { $ref: "#/components/schemas/ListNotes" }
        list_id: { type: string, description: Send it with this user's impressions and clicks of these rows. }
        variant: { type: string, description: "The user's variant, while an experiment runs on the scenario." }
    Pin:
      type: object
      description: An item at a fixed position. It must pass the filter too.
      required: [item, position]
      properties:
        item: { type: string }
        position: { type: integer, minimum: 1, maximum: 1000 }
        from: { type: [string, "null"], format: date-time, description: When the pin starts to apply. }
        until: { type: [string, "null"], format: date-time, description: When it stops. }
    ScenarioRequest:
      type: object
      properties:
        user: { type: string, description: Whom the list is for. }
        items: { $ref: "#/components/schemas/RequestItems" }
        candidates: { $ref: "#/components/schemas/Candidates" }
        context: { $ref: "#/components/schemas/RequestContext" }
    RankRequest:
      type: object
      required: [scenario]
      properties:
        scenario: { $ref: "#/components/schemas/Scenario" }
        user: { type: string, description: Whom the list is for. }
        items: { $ref: "#/components/schemas/RequestItems" }
        candidates: { $ref: "#/components/schemas/Candidates" }
        context: { $ref: "#/components/schemas/RequestContext" }
    RequestItems:
      type: array
      maxItems: 100
      description: The items that the list starts from, such as those of a basket. The first is the `anchor`.
      items: { type: string }
    Candidates:
      type: array
      maxItems: 10000
      description: "The only items to list: those that a source scores first, and the rest as given."
      items: { type: string }
      # An empty list must be sent, rather than left out and taken for no limit.
      x-go-type-skip-optional-pointer: false
    RequestContext:
      type: object
      description: What the expressions see as `context`.
      additionalProperties: true
      x-go-type: json.RawMessage
      x-go-type-skip-optional-pointer: true

    ScenarioReport:
      type: object
      required: [scenario, from, until, users, impressions, clicks, ctr, purchases, revenue, days]
      properties:
        scenario: { type: string }
        from: { type: [string, "null"], format: date-time, description: The start of the first day that was asked for. }
        until: { type: [string, "null"], format: date-time, description: The end of the last. }
        users: { type: integer, format: int64, description: Those with an impression. }
        impressions: { type: integer, format: int64 }
        clicks: { type: integer, format: int64 }
        ctr: { type: number, format: double, description: "Clicks for each impression, or 0 without one." }
        purchases: { type: integer, format: int64, description: Those that are credited to a click. }
        revenue: { type: number, format: double, description: The sum of their values. }
        days:
          type: array
          description: The days on which anything was counted, oldest first.
          items: { $ref: "#/components/schemas/ScenarioDay" }
        notes: { type: array, items: { type: string } }
    ScenarioDay:
      type: object
      required: [day, users, impressions, clicks, ctr, purchases, revenue]
      properties:
        day: { type: string, format: date, x-go-type: string, description: In UTC. }
        users: { type: integer, format: int64, description: Those with an impression. }
        impressions: { type: integer, format: int64 }
        clicks: { type: integer, format: int64 }
        ctr: { type: number, format: double, description: "Clicks for each impression, or 0 without one." }
        purchases: { type: integer, format: int64, description: Those that are credited to a click. }
        revenue: { type: number, format: double, description: The sum of their values. }

    Experiments:
      type: object
      required: [results]
      properties:
        results: { type: array, items: { $ref: "#/components/schemas/Experiment" } }
    ExperimentRequest:
      type: object
      required: [scenario, variants]
      examples: [{ scenario: home, variants: { a: home, b: home-new }, control: a, metric: ctr }]
      properties:
        scenario: { type: string, description: The scenario that the pages ask for. }
        variants: { $ref: "#/components/schemas/Variants" }
        control: { type: string, description: "The variant that the others are compared with. Absent: the one whose scenario is `scenario`." }
        shares:
          type: [object, "null"]
          description: Each variant's share of the users, in any unit. Without it they are equal.
          additionalProperties: { type: number, format: double, exclusiveMinimum: 0 }
        metric: { $ref: "#/components/schemas/Metric" }
    Experiment:
      type: object
      required: [name, scenario, variants, control, shares, metric, started_at, stopped_at]
      properties:
        name: { type: string }
        scenario: { type: string }
        variants: { $ref: "#/components/schemas/Variants" }
        control: { type: string }
        shares: { type: object, description: They add up to 1., additionalProperties: { type: number, format: double } }
        metric: { $ref: "#/components/schemas/Metric" }
        started_at: { type: string, format: date-time }
        stopped_at: { type: [string, "null"], format: date-time }
    Variants:
      type: object
      description: The scenario of each variant, by the variant's name.
      minProperties: 2
      maxProperties: 10
      additionalProperties: { type: string }
    Metric:
      type: string
      description: What decides the winner.
      enum: [ctr, conversion, revenue_per_user]
      default: ctr
      x-go-type: string
    ExperimentReport:
      type: object
      required: [experiment, metric, control, started_at, stopped_at, variants, winner, sample_ratio_mismatch, users_needed, verdict]
      properties:
        experiment: { type: string }
        metric: { $ref: "#/components/schemas/Metric" }
        control: { type: string }
        started_at: { type: string, format: date-time }
        stopped_at: { type: [string, "null"], format: date-time }
        variants: { type: array, description: By name., items: { $ref: "#/components/schemas/VariantReport" } }
        winner: { type: [string, "null"], description: "The variant that is best by `metric`, once that is clear. It can be the control." }
        sample_ratio_mismatch:
          type: boolean
          description: The variants' numbers of users do not fit their shares (p < 0.001), so something is broken. There is then no winner.
        users_needed:
          type: [integer, "null"]
          format: int64
          description: About how many more users it would take, over all variants, to name a winner. null where that cannot be told.
        verdict: { type: string, description: The outcome in plain words. }
        notes: { type: array, items: { type: string } }
    VariantReport:
      type: object
      required: [variant, scenario, share, users, impressions, clicks, ctr, conversion, revenue_per_user, lift]
      properties:
        variant: { type: string }
        scenario: { type: string }
        share: { type: number, format: double, description: The share of the users that it is meant to get. }
        users: { type: integer, format: int64, description: Those with an impression. }
        impressions: { type: integer, format: int64 }
        clicks: { type: integer, format: int64 }
        ctr: { type: number, format: double, description: "Clicks for each impression, or 0 without one." }
        conversion: { type: number, format: double, description: The share of its users who bought anything after their first impression. }
        revenue_per_user: { type: number, format: double, description: From all purchases after a user's first impression. }
        lift: { $ref: "#/components/schemas/Lifts" }
    Lifts:
      type: [object, "null"]
      description: How far each metric is above the control's. null for the control itself.
      required: [ctr, conversion, revenue_per_user]
      properties:
        ctr: { $ref: "#/components/schemas/Lift" }
        conversion: { $ref: "#/components/schemas/Lift" }
        revenue_per_user: { $ref: "#/components/schemas/Lift" }
    Lift:
      type: object
      description: A relative difference with its 95% interval; 0.5 is half as much again.
      required: [estimate, low, high]
      properties:
        estimate: { type: [number, "null"], format: double, description: null while the control's figure is 0. }
        low: { type: [number, "null"], format: double, description: null while the data sets no bound. }
        high: { type: [number, "null"], format: double, description: null while the data sets no bound. }

    Texts:
      type: object
      required: [results, version, built_at]
      properties:
        results: { type: array, items: { $ref: "#/components/schemas/TextSize" } }
        version: { $ref: "#/components/schemas/Version" }
        built_at: { $ref: "#/components/schemas/BuiltAt" }
    TextSize:
      type: object
      required: [name, bytes]
      properties:
        name: { type: string }
        bytes: { type: integer, format: int64, description: Its length in UTF-8. }
        properties: { $ref: "#/components/schemas/Properties" }
    Words:
      type: object
      required: [results, version, built_at]
      properties:
        results: { type: array, items: { $ref: "#/components/schemas/WordCount" } }
        version: { $ref: "#/components/schemas/Version" }
        built_at: { $ref: "#/components/schemas/BuiltAt" }
    WordCount:
      type: object
      required: [word, count]
      properties:
        word: { type: string }
        count: { type: integer, format: int64 }
    WordNeighbors:
      type: object
      required: [results, version, built_at, total]
      properties:
        results: { type: array, items: { $ref: "#/components/schemas/Collocation" } }
        version: { $ref: "#/components/schemas/Version" }
        built_at: { $ref: "#/components/schemas/BuiltAt" }
        total: { type: integer, format: int64, description: "R: all of the word's neighbors, with repeats." }
        notes: { $ref: "#/components/schemas/ListNotes" }
    WordPairs:
      type: object
      required: [results, version, built_at]
      properties:
        results: { type: array, items: { $ref: "#/components/schemas/Collocation" } }
        version: { $ref: "#/components/schemas/Version" }
        built_at: { $ref: "#/components/schemas/BuiltAt" }
    Collocation:
      type: object
      description: |
        N is how often the neighbor occurs near the word, R the sum of N over the word's neighbors, K its sum over the
        neighbor's words, T the sum of all N, and E = R·K/T. The last four figures are null where N is 0.
      required: [word, count, relative_frequency, pmi, log_dice, t_score, llr]
      properties:
        word: { type: string, description: "The neighbor, except among the corpus's pairs." }
        neighbor: { type: string, description: Only among the corpus's pairs. }
        count: { type: integer, format: int64, description: "N" }
        relative_frequency: { type: number, format: double, description: N / R }
        pmi: { type: [number, "null"], format: double, description: log₂(N / E) }
        log_dice: { type: [number, "null"], format: double, description: 14 + log₂(2N / (R + K)) }
        t_score: { type: [number, "null"], format: double, description: (N − E) / √N }
        llr: { type: [number, "null"], format: double, description: "Dunning's G², negative where N < E" }
    Concordance:
      type: object
      required: [results, version, built_at, total]
      properties:
        results: { type: array, items: { $ref: "#/components/schemas/ConcordanceLine" } }
        version: { $ref: "#/components/schemas/Version" }
        built_at: { $ref: "#/components/schemas/BuiltAt" }
        total: { type: integer, format: int64, description: "How many lines there are, on all pages." }
        notes: { $ref: "#/components/schemas/ListNotes" }
    ConcordanceLine:
      type: object
      description: "`left`, `match` and `right` together are a stretch of the text as it was written, with its spaces and line ends."
      required: [text, offset, left, match, right]
      properties:
        text: { type: string, description: The text's name. }
        offset: { type: integer, format: int64, description: "How many bytes of the stored text, which is UTF-8 without a BOM, come before `match`." }
        left: { type: string }
        match: { type: string }
        right: { type: string }
        properties: { $ref: "#/components/schemas/Properties" }
    NGrams:
      type: object
      required: [results, version, built_at]
      properties:
        results: { type: array, items: { $ref: "#/components/schemas/NGram" } }
        version: { $ref: "#/components/schemas/Version" }
        built_at: { $ref: "#/components/schemas/BuiltAt" }
        notes: { $ref: "#/components/schemas/ListNotes" }
    NGram:
      type: object
      required: [words, count, texts]
      properties:
        words: { type: array, items: { type: string } }
        count: { type: integer, format: int64 }
        texts: { type: integer, format: int64, description: How many texts have it. }
    Keywords:
      type: object
      required: [results, version, built_at, tokens, reference_tokens]
      properties:
        results: { type: array, items: { $ref: "#/components/schemas/Keyword" } }
        version: { $ref: "#/components/schemas/Version" }
        built_at: { $ref: "#/components/schemas/BuiltAt" }
        tokens: { type: integer, format: int64, description: The sum of `count` over all words. }
        reference_tokens: { type: integer, format: int64, description: The sum of `reference_count`. }
        notes: { $ref: "#/components/schemas/ListNotes" }
    Keyword:
      type: object
      required: [word, count, reference_count, llr, log_ratio]
      properties:
        word: { type: string }
        count: { type: integer, format: int64 }
        reference_count: { type: integer, format: int64 }
        llr: { type: number, format: double, description: "Dunning's G² of the word and all others on the two sides, negative where it is rarer here." }
        log_ratio: { type: number, format: double, description: "log₂ of the ratio of its relative frequencies, in which a count of 0 is taken as a half." }

    TopRestaurants:
      type: object
      required: [results, version, built_at, filtered]
      properties:
        results: { type: array, items: { $ref: "#/components/schemas/RankedRestaurant" } }
        version: { $ref: "#/components/schemas/Version" }
        built_at: { $ref: "#/components/schemas/BuiltAt" }
        filtered: { $ref: "#/components/schemas/FilteredDishes" }
        notes: { $ref: "#/components/schemas/ListNotes" }
    FilteredDishes:
      type: object
      description: The dishes of the whole dataset that do not count, each under the first reason that fits.
      required: [excluded, zero_rating, low_sales]
      properties:
        excluded: { type: integer, format: int64 }
        zero_rating: { type: integer, format: int64 }
        low_sales: { type: integer, format: int64 }
    RankedRestaurant:
      type: object
      required: [rank, restaurant_id, name, rating, dishes, sales]
      properties:
        rank: { type: integer }
        restaurant_id: { type: string }
        name: { type: string, description: "Its shop's, or else the last one uploaded with its dishes; empty if there was none." }
        rating: { type: number, format: double, description: The mean that `rank_by` names. }
        dishes: { type: integer, format: int64, description: How many count. }
        sales: { type: integer, format: int64, description: Of those that count. }
        group:
          description: Its value of the property that `group_by` names, or null if it has none. Absent without `group_by`.
          type: [string, number, boolean, "null"]
          x-go-type: json.RawMessage
        properties: { $ref: "#/components/schemas/Properties" }
    FoundRestaurants:
      type: object
      required: [results, version, built_at, total]
      properties:
        results: { type: array, items: { $ref: "#/components/schemas/FoundRestaurant" } }
        version: { $ref: "#/components/schemas/Version" }
        built_at: { $ref: "#/components/schemas/BuiltAt" }
        total: { type: integer, description: "How many restaurants match, on all pages." }
    FoundRestaurant:
      type: object
      required: [restaurant_id, name, rating, dishes, sales, properties]
      properties:
        restaurant_id: { type: string }
        name: { type: string }
        rating: { type: [number, "null"], format: double, description: The mean of the dishes that count; null if none does. }
        dishes: { type: integer, format: int64, description: How many count. }
        sales: { type: integer, format: int64, description: Of those that count. }
        properties: { $ref: "#/components/schemas/Properties" }
    Dishes:
      type: object
      required: [results, total]
      properties:
        results: { type: array, items: { $ref: "#/components/schemas/ListedDish" } }
        total: { type: integer, description: "How many dishes there are, on all pages." }
    ListedDish:
      type: object
      required: [restaurant_id, restaurant_name, dish_id, dish_name, price, rating, sales, counts, reason]
      properties:
        restaurant_id: { type: string }
        restaurant_name: { type: string }
        dish_id: { type: string }
        dish_name: { type: string }
        price: { type: [number, "null"], format: double }
        rating: { type: number, format: double }
        sales: { type: integer, format: int64 }
        counts: { type: boolean }
        reason: { type: [string, "null"], description: "`excluded`, `zero_rating` or `low_sales`; null for a dish that counts." }
    Restaurant:
      type: object
      required: [restaurant_id, name, rating, sales, dishes]
      properties:
        restaurant_id: { type: string }
        name: { type: string }
        rating: { type: [number, "null"], format: double, description: The mean of the dishes that count; null if none does. }
        sales: { type: integer, format: int64, description: Of those that count. }
        dishes:
          type: array
          items: { $ref: "#/components/schemas/Dish" }
        properties: { $ref: "#/components/schemas/Properties" }
    Dish:
      type: object
      required: [dish_id, dish_name, price, rating, sales, counts, reason]
      properties:
        dish_id: { type: string }
        dish_name: { type: string }
        price: { type: [number, "null"], format: double }
        rating: { type: number, format: double }
        sales: { type: integer, format: int64 }
        counts: { type: boolean }
        reason: { type: [string, "null"], enum: [excluded, zero_rating, low_sales, null] }

    RelatedItems:
      type: object
      required: [results, version, built_at]
      properties:
        results: { type: array, items: { $ref: "#/components/schemas/RelatedItem" } }
        version: { $ref: "#/components/schemas/Version" }
        built_at: { $ref: "#/components/schemas/BuiltAt" }
        notes: { $ref: "#/components/schemas/ListNotes" }
    RelatedItem:
      type: object
      required: [item, together, relatedness, confidence, lift]
      properties:
        item: { type: string }
        title: { $ref: "#/components/schemas/Title" }
        together: { type: integer, format: int64, description: "The baskets that hold both a, which was asked about, and this item b." }
        relatedness: { type: number, format: double, description: together / (plays(a) × plays(b)) }
        confidence: { type: number, format: double, description: together / baskets(a) }
        lift: { type: number, format: double, description: together × all baskets / (baskets(a) × baskets(b)) }
        properties: { $ref: "#/components/schemas/Properties", x-go-type-skip-optional-pointer: false }
        boost: { $ref: "#/components/schemas/BoostFactor" }
    TrendingItems:
      type: object
      required: [results, version, built_at]
      properties:
        results: { type: array, items: { $ref: "#/components/schemas/TrendingItem" } }
        version: { $ref: "#/components/schemas/Version" }
        built_at: { $ref: "#/components/schemas/BuiltAt" }
        notes: { $ref: "#/components/schemas/ListNotes" }
    TrendingItem:
      type: object
      required: [item, plays]
      properties:
        item: { type: string }
        title: { $ref: "#/components/schemas/Title" }
        plays: { type: integer, format: int64, description: "The plays in the span, which by default is the horizon." }
        earlier_plays: { type: integer, format: int64, description: "Under `sort=rising`, the plays in the horizon before the span." }
        expected_plays:
          type: number
          format: double
          description: Under `sort=rising`, the plays that the span would have at the earlier rate.
        growth: { type: number, format: double, description: "Under `sort=rising`, (plays + 5) / (expected_plays + 5)." }
        properties: { $ref: "#/components/schemas/Properties", x-go-type-skip-optional-pointer: false }
        boost: { $ref: "#/components/schemas/BoostFactor" }
    BadMessages:
      type: object
      required: [results]
      properties:
        results:
          type: array
          items: { $ref: "#/components/schemas/BadMessage" }
    BadMessage:
      type: object
      required: [received_at, topic, partition, offset, error, value]
      properties:
        received_at: { type: string, format: date-time }
        topic: { type: string }
        partition: { type: integer }
        offset: { type: integer, format: int64 }
        error: { type: string }
        value: { type: string, description: The first 8 KiB of the message. }
    Rewind:
      type: object
      required: [topic]
      properties:
        topic: { type: string, examples: [plays] }

    Role:
      type: string
      enum: [read, write, admin, public]
      description: "`read` queries; `write` also uploads and erases; `admin` does all. `public` only makes tokens for new visitors."
    TokenRequest:
      type: object
      properties:
        user: { type: string, description: "Absent: a new anonymous visitor or, for a visitor's token, that visitor." }
        ttl_seconds:
          type: integer
          format: int64
          minimum: 1
          maximum: 2592000
          description: The default is an hour for a named user, and 30 days for a visitor.
    Token:
      type: object
      required: [token, user, expires_at]
      properties:
        token: { type: string, description: It is sent like a key. }
        user: { type: string }
        expires_at: { type: string, format: date-time }
    Key:
      type: object
      required: [id, name, role, datasets, created_at]
      properties:
        id: { type: string }
        key: { type: string, description: The secret; only in the answer that makes it. }
        name: { type: string }
        role: { $ref: "#/components/schemas/Role" }
        datasets: { type: [array, "null"], description: "null: all.", items: { type: string } }
        created_at: { type: string, format: date-time }

    Dataset:
      type: object
      required: [name, created_at, ratings, items, texts, restaurants, events]
      properties:
        name: { type: string }
        created_at: { type: string, format: date-time }
        ratings: { $ref: "#/components/schemas/Holding" }
        items: { $ref: "#/components/schemas/Holding" }
        texts: { $ref: "#/components/schemas/Holding" }
        restaurants: { $ref: "#/components/schemas/Holding" }
        events: { $ref: "#/components/schemas/Holding" }
        shops:
          $ref: "#/components/schemas/Holding"
          description: Absent until shops are uploaded.
        impressions: { type: integer, format: int64, description: "The stored impressions, which `events` does not count; absent if there are none." }
        for_you:
          $ref: "#/components/schemas/Holding"
          description: The trained model, whose `rows` are the events that it was trained on; absent until `train` is called.
        warning: { type: string, description: "What needs attention, such as a Kafka topic whose messages are all bad; absent if nothing does." }
    Holding:
      type: [object, "null"]
      description: The dataset's data of one kind; null where it has none.
      required: [rows, counts, version, built_at, fresh]
      properties:
        rows: { type: integer, format: int64, description: The records stored now. }
        counts:
          type: object
          description: What the last build counted, such as `users` and `items`.
          additionalProperties: { type: integer, format: int64 }
        version: { $ref: "#/components/schemas/Version" }
        built_at: { $ref: "#/components/schemas/BuiltAt" }
        fresh: { type: boolean, description: Whether the results include every change. }
        job_id: { type: string, description: The newest build; absent for a kind that needs none. }
    Settings:
      type: object
      required: [ratings, texts, restaurants, events, engine]
      properties:
        ratings: { $ref: "#/components/schemas/RatingSettings" }
        items: { $ref: "#/components/schemas/ItemSettings" }
        texts: { $ref: "#/components/schemas/TextSettings" }
        restaurants: { $ref: "#/components/schemas/RestaurantSettings" }
        events: { $ref: "#/components/schemas/EventSettings" }
        for_you: { $ref: "#/components/schemas/ForYouSettings" }
        engine:
          type: string
          enum: [local, spark]
          default: local
          description: |
            Where ratings, texts and restaurants are built: on a server, or by a `covisit-spark` worker on a cluster.
            Spark builds every measure but `ridge`, `spectral` and `blend`. A change rebuilds, and moves unfinished builds over.
        max_stale_seconds:
          type: integer
          minimum: 0
          maximum: 86400
          default: 300
          description: |
            Under steady writes, the longest that a build is put off. A lone write, and one with `wait=true`, is built at once.
            A change rebuilds nothing.
    SettingsPreview:
      type: object
      required: [settings, expiring]
      properties:
        settings: { $ref: "#/components/schemas/Settings" }
        expiring: { $ref: "#/components/schemas/Expiring" }
    Expiring:
      type: [object, "null"]
      description: What is stored now and would be past its retention. null where there is no retention, or no event.
      required: [before, events, impressions]
      properties:
        before: { type: string, format: date-time, description: Whatever is older than this would be deleted. }
        events: { type: integer, format: int64 }
        impressions: { type: integer, format: int64 }
    ItemSettings:
      type: object
      description: A change applies to the next answer.
      properties:
        properties:
          type: object
          description: Each property's type. A property's first upload decides it, and a change here converts the stored values.
          additionalProperties: { $ref: "#/components/schemas/PropertyType" }
        only_catalog: { type: boolean, default: false, description: List only the items that the catalog has. }
        private: { type: array, description: The properties that only `admin` keys and saved scenarios' rules can see., items: { type: string } }
        released: { type: [string, "null"], description: "The time property that `newest` goes by. null: each item's first upload." }
    TextSettings:
      type: object
      properties:
        window: { type: integer, minimum: 1, default: 2, description: "At most 100, unless the server allows more." }
        direction: { type: string, enum: [both, left, right], default: both }
        scope: { type: string, enum: [line, sentence, paragraph, document], default: line }
        tokenizer: { type: string, enum: [unicode, whitespace, hadoop], default: unicode }
        lowercase: { type: boolean, default: false }
        stop_words: { type: array, items: { type: string } }
        stop_lists: { type: array, description: "Languages whose stop words to add, such as `english` or `chinese`.", items: { type: string } }
        dictionary: { type: array, description: "Words that the `unicode` tokenizer never cuts, such as `云长` or `e-mail`.", items: { type: string } }
        apostrophes:
          type: string
          description: "`fold` writes every apostrophe as `'`, and `split` cuts words at them."
          enum: [keep, fold, split]
          default: keep
          x-go-type: string
        properties:
          type: object
          description: Each property's type, as for items.
          additionalProperties: { $ref: "#/components/schemas/PropertyType" }
    RestaurantSettings:
      type: object
      properties:
        min_sales: { type: integer, format: int64, minimum: 0, default: 10 }
        exclude: { type: array, items: { type: string } }
        properties:
          type: object
          description: Each property's type, as for items.
          additionalProperties: { $ref: "#/components/schemas/PropertyType" }
    EventSettings:
      type: object
      properties:
        window_seconds: { type: integer, format: int64, minimum: 1, default: 900 }
        horizon_seconds: { type: integer, format: int64, minimum: 1, default: 86400 }
        min_support: { type: integer, minimum: 1, default: 2 }
        max_basket: { type: integer, minimum: 1, maximum: 10000, default: 500 }
        repeat_seconds: { type: integer, format: int64, minimum: 0, default: 0 }
        publish_seconds: { type: integer, format: int64, minimum: 1, maximum: 86400, default: 10 }
        retention_seconds: { type: [integer, "null"], format: int64, minimum: 0, description: Events within the horizon are kept whatever this says. }
        session_seconds: { type: integer, format: int64, minimum: 1, default: 1800, description: "The pause that ends a session, where events name none." }
        purchase_types:
          type: array
          items: { type: string }
          default: [purchase, buy, transaction, order, orders]
          x-go-type-skip-optional-pointer: false
        negative_types:
          type: array
          description: Events of these types, and those with a value below 0, are no plays and no sign of interest.
          items: { type: string }
          default: [dislike, return, refund, remove_from_cart]
          x-go-type-skip-optional-pointer: false
        attribution_seconds:
          type: integer
          format: int64
          minimum: 1
          default: 604800
          description: How long after a click in a list a purchase of that item is credited to it.
        browser_types:
          type: array
          description: The types of event that a token may send.
          items: { type: string }
          default: [impression, click, view, cart]
          x-go-type-skip-optional-pointer: false
    ForYouSettings:
      type: object
      properties:
        goal:
          type: [array, "null"]
          description: "The types of event that `for-you` predicts, and that make an item seen. null: any."
          items: { type: string }
          x-go-type-skip-optional-pointer: false
        retrain_seconds:
          type: [integer, "null"]
          format: int64
          minimum: 1
          default: 3600
          description: "How long after a training the next starts, if there is new data. null: only on request."
    RatingSettings:
      type: object
      description: A measure's parameters are shown where it is in use, or where they differ from the defaults.
      properties:
        measure: { type: string, enum: [count, cosine, jaccard, lift, llr, rp3, ridge, spectral, blend], default: count }
        neighbors:
          type: [integer, "null"]
          minimum: 1
          maximum: 100000
          description: "How many weights an item keeps. null: all for `count` while `min_support` is 1; otherwise 100."
        preference:
          type: [string, "null"]
          enum: [rating, binary, log, null]
          description: "The user's side of a score: the rating, 1, or ln(1 + rating). null: `rating` for `count`, otherwise `binary`."
        min_rating:
          { type: [number, "null"], format: double, description: A lower rating only marks its item as seen. }
        min_support:
          { type: integer, minimum: 1, default: 1, description: A pair with fewer shared users has weight 0. }
        rp3: { $ref: "#/components/schemas/RP3Parameters" }
        ridge: { $ref: "#/components/schemas/RidgeParameters" }
        spectral: { $ref: "#/components/schemas/SpectralParameters" }
        blend: { $ref: "#/components/schemas/BlendParameters" }
    RP3Parameters:
      type: object
      description: A random walk from item to user to item.
      properties:
        alpha: { type: number, format: double, minimum: 0, maximum: 2, default: 0.7, description: How much less a popular item says about its user. }
        beta: { type: number, format: double, minimum: 0, maximum: 2, default: 0.3, description: How much popular items are held back. }
        gamma: { type: number, format: double, minimum: 0, maximum: 2, default: 0.5, description: How much less a heavy user counts. }
    RidgeParameters:
      type: object
      description: A regression of each item on its nearest ones.
      properties:
        lambda: { type: number, format: double, minimum: 0.001, maximum: 1000000, default: 25, description: The penalty on large weights. }
        gamma: { type: number, format: double, minimum: 0, maximum: 2, default: 0.5, description: How much less a heavy user counts. }
        candidates: { type: integer, minimum: 1, maximum: 1000, default: 150, description: How many nearest items. }
        discount: { type: number, format: double, minimum: 0, maximum: 2, default: 0.4, description: How much popular items are held back from those. }
        alpha: { type: number, format: double, minimum: -1, maximum: 1, default: 0, description: As for rp3. }
        beta: { type: number, format: double, minimum: -1, maximum: 1, default: 0, description: As for rp3. }
    SpectralParameters:
      type: object
      description: A low-rank view of who rated what.
      properties:
        vectors: { type: integer, minimum: 1, maximum: 512, default: 128 }
    BlendParameters:
      type: object
      description: Each other measure's share.
      properties:
        count: { type: number, format: double, minimum: 0, maximum: 1000, default: 0 }
        cosine: { type: number, format: double, minimum: 0, maximum: 1000, default: 0 }
        jaccard: { type: number, format: double, minimum: 0, maximum: 1000, default: 0 }
        lift: { type: number, format: double, minimum: 0, maximum: 1000, default: 0 }
        llr: { type: number, format: double, minimum: 0, maximum: 1000, default: 0 }
        rp3: { type: number, format: double, minimum: 0, maximum: 1000, default: 1 }
        ridge: { type: number, format: double, minimum: 0, maximum: 1000, default: 1 }
        spectral: { type: number, format: double, minimum: 0, maximum: 1000, default: 0.3 }
    Datasets:
      type: object
      required: [results]
      properties:
        results: { type: array, items: { $ref: "#/components/schemas/Dataset" } }
    Jobs:
      type: object
      required: [results]
      properties:
        results: { type: array, items: { $ref: "#/components/schemas/Job" } }
    Keys:
      type: object
      required: [results]
      properties:
        results: { type: array, items: { $ref: "#/components/schemas/Key" } }
    KeyRequest:
      type: object
      required: [role]
      properties:
        role: { $ref: "#/components/schemas/Role" }
        datasets:
          type: array
          minItems: 1
          description: "Absent (in Go, nil): all, present and future."
          items: { type: string }
          # An empty list must be sent, and refused, rather than left out and taken for all.
          x-omitempty: false
          x-omitzero: true
        name: { type: string, description: A note on what it is for. }
    BulkErasure:
      type: object
      required: [users]
      properties:
        users: { type: array, minItems: 1, maxItems: 10000, items: { type: string } }

    Batch:
      type: object
      required: [users]
      properties:
        users: { type: array, maxItems: 1000, items: { type: string } }
