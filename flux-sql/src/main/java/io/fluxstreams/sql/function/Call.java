package io.fluxstreams.sql.function;

import io.fluxstreams.sql.type.SqlType;
import java.util.List;
import java.util.Map;

/**
 * One use of a {@link SqlFunction} in a statement.
 *
 * @param types the type of each argument after widening. A unit has the type NULL, and a lambda that of its body
 * @param settings the settings under which the statement was made
 */
public record Call(List<SqlType> types, Map<String, ?> settings) {}
