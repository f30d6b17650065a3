package io.fluxstreams.sql.internal.catalog;

import io.fluxstreams.sql.internal.function.Argument;
import io.fluxstreams.sql.internal.function.FunctionRegistry;
import io.fluxstreams.sql.internal.function.Invoker;
import io.fluxstreams.sql.internal.syntax.Name;
import io.fluxstreams.sql.type.SqlType;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * The column that gives records their time.
 *
 * @param pattern TIMESTAMP_FORMAT, for a STRING
 */
public record TimestampColumn(String name, @Nullable String pattern) {
    /** Turns the column's values into epoch milliseconds, and throws for one that is no time. */
    public ToLongFunction<@Nullable Object> reader(FunctionRegistry functions) {
        Invoker parser = pattern == null
                ? null
                : functions
                        .function(
                                "STRINGTOTIMESTAMP",
                                List.of(
                                        new Argument.Value(SqlType.STRING),
                                        new Argument.Constant(SqlType.STRING, pattern)),
                                Map.of())
                        .invoker();
        return value -> {
            Object time = parser == null ? value : parser.invoke(new @Nullable Object[] {value, pattern});
            if (time == null) {
                throw new IllegalArgumentException("The timestamp column " + Name.quoted(name) + " is null.");
            }
            long millis = time instanceof Instant instant ? instant.toEpochMilli() : (Long) time;
            if (millis < 0) {
                throw new IllegalArgumentException("The timestamp column " + Name.quoted(name) + " is before 1970.");
            }
            return millis;
        };
    }
}
