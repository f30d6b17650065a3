package io.fluxstreams.query.internal.http;

import tools.jackson.databind.ObjectMapper;
import tools.jackson.databind.json.JsonMapper;

/** JSON that holds none of the application's types, and so does not depend on the application's mapper. */
public final class Json {
    public static final ObjectMapper PLAIN = JsonMapper.builder().build();

    private Json() {}

    public static byte[] write(Object document) {
        return PLAIN.writeValueAsBytes(document);
    }
}
