package io.fluxstreams.schemas.internal.serde;

import java.math.BigDecimal;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** JSON as trees and as plain Java objects, with exact numbers. */
public final class PlainJson {
    public static final JsonMapper MAPPER = JsonMapper.builder()
            .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
            .build();

    private static final int MAX_DIGITS = 1_000;

    private PlainJson() {}

    /** A key in a URL is JSON if it must be, and else the text of one value, without quotes. */
    public static JsonNode ofKey(String text, boolean structured) {
        return structured && (text.startsWith("{") || text.startsWith("["))
                ? MAPPER.readTree(text)
                : MAPPER.stringNode(text);
    }

    public static String text(JsonNode json) {
        if (!json.isValueNode() || json.isNull()) {
            throw new IllegalArgumentException("a single value is missing");
        }
        return json.asString();
    }

    /** A number, which may be in quotes. Its size is limited, since an exponent can stand for any number of digits. */
    public static BigDecimal number(JsonNode json) {
        String text = text(json);
        try {
            BigDecimal number = text.length() > 2 * MAX_DIGITS ? null : new BigDecimal(text);
            if (number == null || Math.abs((long) number.scale()) > 2 * MAX_DIGITS) {
                throw new IllegalArgumentException("a number has too many digits");
            }
            return number;
        } catch (NumberFormatException e) {
            throw new IllegalArgumentException("a number is expected", e);
        }
    }

    public static boolean bool(JsonNode json) {
        String text = text(json);
        if (!text.equals("true") && !text.equals("false")) {
            throw new IllegalArgumentException("true or false is expected");
        }
        return text.equals("true");
    }
}
