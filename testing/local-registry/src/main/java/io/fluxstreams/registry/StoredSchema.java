package io.fluxstreams.registry;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.UUID;
import tools.jackson.databind.JsonNode;

/** A schema with its id. The references are as the REST API has them. */
record StoredSchema(int id, String type, String text, JsonNode references) {
    UUID guid() {
        return UUID.nameUUIDFromBytes((type + text + references).getBytes(UTF_8));
    }
}
