package io.fluxstreams.sql.internal.expression;

import io.fluxstreams.sql.internal.syntax.Span;
import io.fluxstreams.sql.internal.value.Coercions;
import io.fluxstreams.sql.type.ArrayType;
import io.fluxstreams.sql.type.Field;
import io.fluxstreams.sql.type.MapType;
import io.fluxstreams.sql.type.SqlType;
import io.fluxstreams.sql.type.StructType;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Brings the expressions of IN, ARRAY or MAP to one type. From left to right each may widen it. A literal may also be
 * converted to it, as {@code '10'} to a number, even inside a constructor.
 */
final class Unification {
    private Unification() {}

    static SqlType common(SqlType start, List<Compiled> expressions) {
        SqlType type = start;
        for (Compiled expression : expressions) {
            type = common(type, expression);
        }
        return type;
    }

    static SqlType common(SqlType type, Compiled next) {
        if (!type.equals(SqlType.NULL) && next.evaluator().equals(new Evaluator.Constant(null))) {
            return type;
        }
        if (next.evaluator() instanceof Constructor constructor
                && type.kind() == next.type().kind()) {
            return commonWith(type, constructor);
        }
        Optional<SqlType> common = next.evaluator() instanceof Evaluator.Constant constant
                        && !next.type().kind().isNested()
                ? next.at().locating(() -> Coercions.commonTypeWithLiteral(type, next.type(), constant.value()))
                : Coercions.commonType(type, next.type());
        return common.orElseThrow(() -> next.at()
                .error("This is " + next.type() + ", which does not go with the " + type + " before it. Use CAST."));
    }

    /** The expression as a value of a type that {@link #common} gave. */
    static Compiled convert(Compiled expression, SqlType type, Failures failures) {
        Span at = expression.at();
        if (expression.type().equals(type)) {
            return expression;
        }
        if (expression.evaluator() instanceof Evaluator.Constant constant) {
            return at.locating(
                    () -> new Compiled(type, new Evaluator.Constant(Coercions.literal(constant.value(), type)), at));
        }
        if (!(expression.evaluator() instanceof Constructor constructor)) {
            return failures.guard(expression.castTo(type));
        }
        List<Compiled> parts = constructor.parts();
        if (type instanceof StructType target && constructor.type() instanceof StructType given) {
            parts = target.fields().stream()
                    .map(field -> given.indexOf(field.name()))
                    .map(index -> index < 0
                            ? new Compiled(SqlType.NULL, new Evaluator.Constant(null), at)
                            : constructor.parts().get(index))
                    .toList();
        }
        return construct(type, parts, failures).at(at);
    }

    /** A constructor of the type, with each part converted. */
    static Constructor construct(SqlType type, List<Compiled> parts, Failures failures) {
        List<Compiled> converted = new ArrayList<>();
        for (int i = 0; i < parts.size(); i++) {
            SqlType target;
            if (type instanceof MapType map) {
                target = i % 2 == 0 ? map.key() : map.value();
            } else {
                target = type instanceof ArrayType array
                        ? array.element()
                        : ((StructType) type).field(i).type();
            }
            converted.add(failures.guard(convert(parts.get(i), target, failures)));
        }
        return new Constructor(type, converted);
    }

    private static SqlType commonWith(SqlType type, Constructor constructor) {
        List<Compiled> parts = constructor.parts();
        if (type instanceof ArrayType array) {
            return new ArrayType(common(array.element(), parts));
        }
        if (type instanceof MapType map) {
            return new MapType(
                    common(map.key(), Constructor.alternate(parts, 0)),
                    common(map.value(), Constructor.alternate(parts, 1)));
        }
        Map<String, SqlType> fields = new LinkedHashMap<>();
        ((StructType) type).fields().forEach(field -> fields.put(field.name(), field.type()));
        for (int i = 0; i < parts.size(); i++) {
            String name = ((StructType) constructor.type()).field(i).name();
            fields.put(name, common(fields.getOrDefault(name, SqlType.NULL), parts.get(i)));
        }
        return new StructType(fields.entrySet().stream()
                .map(field -> new Field(field.getKey(), field.getValue()))
                .toList());
    }
}
