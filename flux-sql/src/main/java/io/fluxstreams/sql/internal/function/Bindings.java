package io.fluxstreams.sql.internal.function;

import io.fluxstreams.sql.internal.function.TypePattern.ArrayOf;
import io.fluxstreams.sql.internal.function.TypePattern.Exact;
import io.fluxstreams.sql.internal.function.TypePattern.Family;
import io.fluxstreams.sql.internal.function.TypePattern.MapOf;
import io.fluxstreams.sql.internal.function.TypePattern.RecordOf;
import io.fluxstreams.sql.internal.function.TypePattern.Variable;
import io.fluxstreams.sql.internal.value.Coercions;
import io.fluxstreams.sql.type.ArrayType;
import io.fluxstreams.sql.type.Field;
import io.fluxstreams.sql.type.MapType;
import io.fluxstreams.sql.type.SqlType;
import io.fluxstreams.sql.type.StructType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

/** The types that one call gives to the variables of one form of a function, and how far the call is from that form. */
final class Bindings {
    // A form with the exact types wins over a generic one, and that over one which needs widening.
    private static final int GENERIC = 3;
    private static final int WIDENING = 100;
    private static final int PARSING = 1000;

    private final Map<String, SqlType> variables = new HashMap<>();
    private int distance;

    int distance() {
        return distance;
    }

    /** Whether a value of the type can be passed for the pattern. If so, its variables widen to take it. */
    boolean accept(TypePattern pattern, SqlType type) {
        if (type.equals(SqlType.NULL)) {
            distance += pattern.equals(new Exact(SqlType.STRING)) || pattern.equals(new Exact(SqlType.INTEGER)) ? 0 : 1;
            return pattern != Family.UNIT && !(pattern instanceof TypePattern.LambdaOf);
        } else if (pattern instanceof Exact exact) {
            return acceptKind(exact.type().kind(), type.kind());
        } else if (pattern instanceof Variable variable) {
            return acceptVariable(variable, type);
        } else if (pattern instanceof ArrayOf array) {
            return type instanceof ArrayType actual && accept(array.element(), actual.element());
        } else if (pattern instanceof MapOf map) {
            return type instanceof MapType actual
                    && accept(map.key(), actual.key())
                    && accept(map.value(), actual.value());
        } else if (pattern instanceof RecordOf record) {
            return type instanceof StructType actual
                    && IntStream.range(0, record.names().size()).allMatch(i -> {
                        int position = actual.indexOf(record.names().get(i));
                        return position >= 0
                                && accept(
                                        record.fields().get(i),
                                        actual.field(position).type());
                    });
        } else if (pattern == Family.ANY) {
            distance += GENERIC;
            return true;
        }
        return (pattern == Family.DECIMAL && acceptKind(SqlType.Kind.DECIMAL, type.kind()))
                || (pattern == Family.STRUCT && type instanceof StructType);
    }

    private boolean acceptKind(SqlType.Kind wanted, SqlType.Kind actual) {
        if (wanted.isNumber() && actual.isNumber() && wanted.compareTo(actual) > 0) {
            distance += WIDENING * wanted.compareTo(actual);
            return true;
        } else if (wanted.isTemporal() && actual == SqlType.Kind.STRING) {
            distance += PARSING;
            return true;
        }
        return wanted == actual;
    }

    private boolean acceptVariable(Variable variable, SqlType type) {
        if ((variable.bound() == Number.class && !type.kind().isNumber())
                || (variable.bound() == Comparable.class && type.kind().isNested())) {
            return false;
        }
        distance += GENERIC;
        Optional<SqlType> common = Coercions.commonType(resolve(variable, SqlType.NULL), type);
        common.ifPresent(widened -> variables.put(variable.name(), widened));
        return common.isPresent();
    }

    /** The type for which the pattern now stands. What it leaves open is taken from the given type. */
    SqlType resolve(TypePattern pattern, SqlType given) {
        if (pattern instanceof Exact exact) {
            return exact.type();
        } else if (pattern instanceof Variable variable) {
            return variables.getOrDefault(variable.name(), SqlType.NULL);
        } else if (pattern instanceof ArrayOf array) {
            return new ArrayType(
                    resolve(array.element(), given instanceof ArrayType actual ? actual.element() : given));
        } else if (pattern instanceof MapOf map) {
            MapType actual = given instanceof MapType type ? type : new MapType(given, given);
            return new MapType(resolve(map.key(), actual.key()), resolve(map.value(), actual.value()));
        } else if (pattern instanceof RecordOf record) {
            List<Field> fields = new ArrayList<>();
            for (String name : record.names()) {
                SqlType part = given instanceof StructType actual && actual.indexOf(name) >= 0
                        ? actual.field(actual.indexOf(name)).type()
                        : given;
                fields.add(new Field(name, resolve(record.fields().get(fields.size()), part)));
            }
            return new StructType(fields);
        }
        return pattern == Family.DECIMAL ? Coercions.asDecimal(given) : given;
    }
}
