package io.fluxstreams.query.internal.table;

import static io.fluxstreams.query.internal.http.Problem.badRequest;
import static io.fluxstreams.query.internal.http.Problem.quote;

import io.fluxstreams.table.JoinedKey;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** As {@link KeyParser}, for a many-to-many join. The text is a key as its JSON shows it: {@code {"left":…,"right":…}}. */
record JoinedKeyParser(String table, KeyParser left, KeyParser right) {
    private static final Set<String> SIDES = Set.of("left", "right");

    JoinedKey<Object, Object> parse(String text) {
        JsonNode json = IndexKeyParser.structured(text);
        if (json == null || !json.isObject() || !SIDES.containsAll(json.propertyNames())) {
            throw badRequest(quote(text) + " is not a key of table '" + table + "', which is a many-to-many join. Write"
                    + " it as the table's rows show it: {\"left\":…,\"right\":…}.");
        }
        return new JoinedKey<>(side(left, json.get("left")), side(right, json.get("right")));
    }

    RuntimeException explainUnknownType() {
        return badRequest("Table '" + table + "' joins a table whose keys are not text, and whose serde does not show"
                + " their class. The application must name it for that table, with QueryOptions.withKeyType.");
    }

    private static @Nullable Object side(KeyParser parser, @Nullable JsonNode key) {
        return key == null || key.isNull() ? null : parser.parse(IndexKeyParser.textOf(key));
    }
}
