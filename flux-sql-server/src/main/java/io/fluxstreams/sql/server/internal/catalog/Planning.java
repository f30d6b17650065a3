package io.fluxstreams.sql.server.internal.catalog;

import io.fluxstreams.sql.format.Format;
import io.fluxstreams.sql.format.FormatSpec;
import io.fluxstreams.sql.internal.catalog.Source;
import io.fluxstreams.sql.internal.serde.FormatRegistry;
import io.fluxstreams.sql.internal.session.Session;
import io.fluxstreams.sql.server.internal.config.RequestProperties;
import io.fluxstreams.sql.server.internal.config.ServerConfig;
import io.fluxstreams.sql.type.Row;
import io.fluxstreams.sql.type.StructType;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.apache.kafka.common.serialization.Serde;
import org.jspecify.annotations.Nullable;

/** Makes the sessions in which statements are planned, and decides how far their formats may go to a schema registry. */
public final class Planning {
    private final FormatRegistry formats = FormatRegistry.standard();
    private final FormatRegistry consulting =
            wrapped(format -> new Taped(format, spec -> Optional.ofNullable(format.inferColumns(spec)), true));
    private final Map<String, String> ambient;
    private final Session empty = new Session();

    public Planning(ServerConfig config, MeterRegistry meters) {
        ambient = config.ambient();
        empty.countIn(meters);
        for (String name : config.list(ServerConfig.FUNCTIONS)) {
            try {
                empty.addFunctions(Class.forName(name));
            } catch (ClassNotFoundException e) {
                throw new IllegalArgumentException(
                        "The class " + name + " in " + ServerConfig.FUNCTIONS + " is not on the class path.", e);
            }
        }
    }

    Session empty() {
        return empty;
    }

    /** A session to throw away. Its formats ask the registry, and register nothing. */
    public Session scratch(CatalogState state, RequestProperties request) {
        return copy(state, consulting, request.planning(), request.variables());
    }

    /** A session for a new entry. Like a scratch one it registers nothing, and it adds what it infers to a list. */
    public Session recording(CatalogState state, CatalogEntry entry, List<@Nullable StoredType> inferred) {
        FormatRegistry recording = wrapped(format -> new Taped(
                format,
                spec -> {
                    Optional<StructType> found = Optional.ofNullable(format.inferColumns(spec));
                    inferred.add(found.map(StoredType::of).orElse(null));
                    return found;
                },
                true));
        return copy(state, recording, entry.properties(), entry.variables());
    }

    /** Registers the schemas of a result whose entry has taken effect, or throws an {@code IllegalArgumentException}. */
    public void register(CatalogState state, CatalogEntry entry, Source result) {
        copy(state, formats, entry.properties(), entry.variables())
                .codecs()
                .forEachFormat(result, Format::registerResult);
    }

    /** A session for an entry of the log. It asks no registry, whose schemas may have changed since. */
    Session replaying(CatalogState state, CatalogEntry entry) {
        Iterator<@Nullable StoredType> inferred = entry.inferred().iterator();
        Function<FormatSpec, Optional<StructType>> replay =
                spec -> Optional.ofNullable(inferred.hasNext() ? inferred.next() : null)
                        .map(type -> (StructType) type.toType());
        return copy(state, wrapped(format -> new Taped(format, replay, false)), entry.properties(), entry.variables());
    }

    private Session copy(
            CatalogState state, FormatRegistry with, Map<String, String> properties, Map<String, String> variables) {
        Map<String, String> all = new HashMap<>(ambient);
        all.putAll(properties);
        return state.session().copy(with, all, variables);
    }

    private FormatRegistry wrapped(UnaryOperator<Format> wrapper) {
        FormatRegistry wrapped = formats;
        for (String name : formats.names()) {
            wrapped = wrapped.with(wrapper.apply(formats.get(name)));
        }
        return wrapped;
    }

    private record Taped(Format format, Function<FormatSpec, Optional<StructType>> infer, boolean checks)
            implements Format {
        @Override
        public String name() {
            return format.name();
        }

        @Override
        public Serde<Row> serde(FormatSpec spec) {
            return format.serde(spec);
        }

        @Override
        public Set<String> options() {
            return format.options();
        }

        @Override
        public Set<String> uninheritedOptions() {
            return format.uninheritedOptions();
        }

        @Override
        public @Nullable StructType inferColumns(FormatSpec spec) {
            return infer.apply(spec).orElse(null);
        }

        @Override
        public void checkSource(FormatSpec spec) {
            if (checks) {
                format.checkSource(spec);
            }
        }

        @Override
        public void checkResult(FormatSpec spec) {
            if (checks) {
                format.checkResult(spec);
            }
        }
    }
}
