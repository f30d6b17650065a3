package io.fluxstreams.sql.internal.expression;

import io.fluxstreams.sql.internal.syntax.Span;
import io.fluxstreams.sql.type.ArrayType;
import io.fluxstreams.sql.type.Row;
import io.fluxstreams.sql.type.SqlType;
import io.fluxstreams.sql.type.StructType;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * ARRAY, MAP or STRUCT. It keeps its parts, so that literals inside it can still be converted to suit its surroundings.
 *
 * @param parts for a map, keys and values in turn
 */
record Constructor(SqlType type, List<Compiled> parts) implements Evaluator {
    @Override
    public Object evaluate(Frame frame) {
        @Nullable Object[] values = Compiled.evaluateAll(parts, frame);
        if (type instanceof StructType struct) {
            return Row.of(struct, values);
        }
        if (type instanceof ArrayType) {
            return Collections.unmodifiableList(Arrays.asList(values));
        }
        Map<@Nullable Object, @Nullable Object> map = new LinkedHashMap<>();
        for (int i = 0; i < values.length; i += 2) {
            map.put(values[i], values[i + 1]);
        }
        return Collections.unmodifiableMap(map);
    }

    Compiled at(Span at) {
        return new Compiled(type, this, at);
    }

    /** Every second element, from the first or the second. */
    static List<Compiled> alternate(List<Compiled> parts, int first) {
        return IntStream.range(0, parts.size() / 2)
                .mapToObj(i -> parts.get(2 * i + first))
                .toList();
    }
}
