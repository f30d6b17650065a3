package io.fluxstreams.sql.internal.catalog;

import io.fluxstreams.sql.internal.syntax.Limits;
import io.fluxstreams.sql.internal.syntax.Name;
import io.fluxstreams.sql.internal.syntax.Span;
import io.fluxstreams.sql.internal.syntax.TypeName;
import io.fluxstreams.sql.type.ArrayType;
import io.fluxstreams.sql.type.DecimalType;
import io.fluxstreams.sql.type.Field;
import io.fluxstreams.sql.type.MapType;
import io.fluxstreams.sql.type.SqlType;
import io.fluxstreams.sql.type.StructType;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The streams, tables, views and types by name. Immutable, so a statement that fails changes nothing. */
public record Catalog(Map<String, Source> sources, Map<String, SqlType> types, Map<String, View> views) {
    public static final Catalog EMPTY = new Catalog(Map.of(), Map.of(), Map.of());

    /** Types made of other types could otherwise double in size with each statement. */
    private static final int LARGEST_TYPE = 10_000;

    private static final Map<String, SqlType> BUILT_IN = Map.ofEntries(
            Map.entry("BOOLEAN", SqlType.BOOLEAN),
            Map.entry("INT", SqlType.INTEGER),
            Map.entry("INTEGER", SqlType.INTEGER),
            Map.entry("BIGINT", SqlType.BIGINT),
            Map.entry("DOUBLE", SqlType.DOUBLE),
            Map.entry("STRING", SqlType.STRING),
            Map.entry("VARCHAR", SqlType.STRING),
            Map.entry("BYTES", SqlType.BYTES),
            Map.entry("DATE", SqlType.DATE),
            Map.entry("TIME", SqlType.TIME),
            Map.entry("TIMESTAMP", SqlType.TIMESTAMP));

    public Source source(Name name) {
        Source source = sources.get(name.text());
        if (source == null && views.containsKey(name.text())) {
            throw name.at()
                    .error(name
                            + " is a view, which stores nothing. Only a query that keeps running can read it, such as"
                            + " that of CREATE TABLE ... AS.");
        }
        if (source == null) {
            throw name.unknown(
                    "There is no stream or table " + name + ".",
                    Stream.concat(sources.keySet().stream(), views.keySet().stream())
                            .toList());
        }
        return source;
    }

    /** A source, or the shape of a view. */
    public Source described(Name name) {
        View view = views.get(name.text());
        return view == null ? source(name) : view.shape();
    }

    /** This catalog with another view under a name, or with none if it is null. */
    public Catalog withView(String name, @Nullable View view) {
        return new Catalog(sources, types, with(views, name, view));
    }

    /** This catalog with another source under a name, or with none if it is null. */
    public Catalog withSource(String name, @Nullable Source source) {
        return new Catalog(with(sources, name, source), types, views);
    }

    /** This catalog with another type under a name, or with none if it is null. */
    public Catalog withType(String name, @Nullable SqlType type) {
        return new Catalog(sources, with(types, name, type), views);
    }

    public static boolean isBuiltInType(String name) {
        return BUILT_IN.containsKey(name) || name.equals("DECIMAL");
    }

    public SqlType type(TypeName name) {
        SqlType type = resolve(name);
        requireModest(type, name.at());
        return type;
    }

    /** Refuses a type that is too large or too deep to work with. */
    public static void requireModest(SqlType type, Span at) {
        List<SqlType> level = List.of(type);
        for (int depth = 0, size = 0; !level.isEmpty(); depth++) {
            size += level.size();
            if (depth > Limits.NESTING || size > LARGEST_TYPE) {
                throw at.error("A type can have at most " + LARGEST_TYPE + " parts, in " + Limits.NESTING + " levels.");
            }
            level = level.stream().flatMap(Catalog::parts).limit(LARGEST_TYPE).toList();
        }
    }

    /** The types directly inside a type. */
    public static Stream<SqlType> parts(SqlType type) {
        if (type instanceof ArrayType array) {
            return Stream.of(array.element());
        } else if (type instanceof MapType map) {
            return Stream.of(map.key(), map.value());
        }
        return type instanceof StructType struct ? struct.fields().stream().map(Field::type) : Stream.empty();
    }

    private SqlType resolve(TypeName type) {
        if (type instanceof TypeName.ArrayOf array) {
            return new ArrayType(resolve(array.element()));
        } else if (type instanceof TypeName.MapOf map) {
            return new MapType(resolve(map.key()), resolve(map.value()));
        } else if (type instanceof TypeName.StructOf struct) {
            List<Field> fields = IntStream.range(0, struct.names().size())
                    .mapToObj(i -> new Field(
                            struct.names().get(i).text(), resolve(struct.types().get(i))))
                    .toList();
            return type.at().locating(() -> new StructType(fields));
        }
        return named((TypeName.Named) type);
    }

    private SqlType named(TypeName.Named type) {
        Name name = type.name();
        List<String> parameters = type.parameters();
        if (name.text().equals("DECIMAL")) {
            if (parameters.size() != 2 || !parameters.stream().allMatch(digits -> digits.matches("[0-9]{1,9}"))) {
                throw type.at().error("DECIMAL needs a precision and a scale, as in DECIMAL(10, 2).");
            }
            return type.at()
                    .locating(() ->
                            new DecimalType(Integer.parseInt(parameters.get(0)), Integer.parseInt(parameters.get(1))));
        }
        SqlType known = BUILT_IN.getOrDefault(name.text(), types.get(name.text()));
        if (known == null) {
            throw name.unknown(
                    "There is no type " + name + ".",
                    Stream.of(BUILT_IN.keySet(), types.keySet(), Set.of("DECIMAL"))
                            .flatMap(Set::stream)
                            .toList());
        }
        // ksqlDB prints text as VARCHAR(STRING), and reads that back.
        if (!parameters.isEmpty() && !(name.text().equals("VARCHAR") && parameters.equals(List.of("STRING")))) {
            throw type.at().error("The type " + name + " takes nothing in brackets.");
        }
        return known;
    }

    private static <T> Map<String, T> with(Map<String, T> map, String name, @Nullable T value) {
        Map<String, T> copy = new TreeMap<>(map);
        copy.compute(name, (unused, old) -> value);
        return Collections.unmodifiableMap(copy);
    }
}
