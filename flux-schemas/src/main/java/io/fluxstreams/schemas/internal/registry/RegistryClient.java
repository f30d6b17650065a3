package io.fluxstreams.schemas.internal.registry;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLEncoder;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.stream.Collectors;
import org.apache.kafka.common.errors.SerializationException;
import tools.jackson.databind.JsonNode;

/**
 * The registry's REST API. Any method may throw {@code UnavailableException} or {@link RefusedRequestException}.
 * Thread-safe.
 */
public final class RegistryClient {
    /** Asks for Protobuf as a descriptor. The other formats, and registries that do not know it, ignore it. */
    private static final String SERIALIZED = "?format=serialized";

    private static final int MAX_REFERENCES = 1_000;

    private record Lookup(String subject, SchemaDraft draft, boolean register) {}

    private final RegistryTransport transport;
    private final int capacity;
    private final String normalize;
    private final BoundedCache<String, RegisteredSchema> unchanging;
    private final BoundedCache<Lookup, RegisteredSchema> lookups;
    private final BoundedCache<Lookup, Integer> registrations;

    public RegistryClient(Map<String, ?> settings) {
        SettingReader reader = new SettingReader(settings);
        transport = new RegistryTransport(new ConnectionSettings(settings));
        capacity = reader.number("max.schemas.per.subject", 1_000, 1);
        normalize = "?normalize=" + reader.flag("normalize.schemas", false);
        unchanging = newCache();
        lookups = newCache();
        registrations = newCache();
    }

    /** An empty cache of the size that the settings allow. */
    public <K, V> BoundedCache<K, V> newCache() {
        return new BoundedCache<>(capacity);
    }

    public RegisteredSchema byId(int id) {
        return unchanging.get("/schemas/ids/" + id + SERIALIZED, path -> parse(transport.send(path, null), id));
    }

    public RegisteredSchema byGuid(UUID guid) {
        return unchanging.get("/schemas/guids/" + guid + SERIALIZED, path -> parse(transport.send(path, null), 0));
    }

    /** The subject's latest version, if it has one. This is not cached. */
    public Optional<RegisteredSchema> latest(String subject) {
        try {
            return Optional.of(parse(transport.send(path(subject) + "/versions/latest" + SERIALIZED, null), 0));
        } catch (RefusedRequestException e) {
            if (e.isNotFound()) {
                return Optional.empty();
            }
            throw e;
        }
    }

    /** All that a schema refers to, directly or not, by name. Each comes after those that it refers to itself. */
    public Map<String, RegisteredSchema> references(RegisteredSchema schema) {
        Map<String, RegisteredSchema> found = new LinkedHashMap<>();
        collect(schema, found, new HashSet<>());
        return found;
    }

    /** Registers a schema and its imports, or finds that the subject has it already. */
    public RegisteredSchema register(String subject, SchemaDraft draft) {
        return byId(registrations.get(
                new Lookup(subject, draft, true),
                unused -> transport
                        .send(path(subject) + "/versions" + normalize, body(draft, true))
                        .path("id")
                        .asInt()));
    }

    /** The subject's version that has this schema. */
    public RegisteredSchema lookUp(String subject, SchemaDraft draft) {
        return lookups.get(
                new Lookup(subject, draft, false),
                unused -> parse(transport.send(path(subject) + normalize, body(draft, false)), 0));
    }

    /** Why the subject would refuse a schema whose imports are registered; empty if it would not. */
    public Optional<String> incompatibility(String subject, SchemaDraft draft) {
        if (latest(subject).isEmpty()) {
            return Optional.empty();
        }
        JsonNode answer =
                transport.send("/compatibility" + path(subject) + "/versions?verbose=true", body(draft, false));
        return answer.path("is_compatible").asBoolean(false)
                ? Optional.empty()
                : Optional.of(answer.path("messages")
                        .valueStream()
                        .map(JsonNode::asString)
                        .collect(Collectors.joining(" ")));
    }

    private void collect(RegisteredSchema schema, Map<String, RegisteredSchema> found, Set<String> seen) {
        for (RegisteredSchema.Reference reference : schema.references()) {
            if (!seen.add(reference.name())) {
                continue;
            }
            if (seen.size() > MAX_REFERENCES) {
                throw new SerializationException("A schema refers to more than " + MAX_REFERENCES + " others.");
            }
            RegisteredSchema target = unchanging.get(
                    path(reference.subject()) + "/versions/" + reference.version() + SERIALIZED + "&deleted=true",
                    path -> parse(transport.send(path, null), 0));
            collect(target, found, seen);
            found.put(reference.name(), target);
        }
    }

    private Map<String, Object> body(SchemaDraft draft, boolean registerImports) {
        List<RegisteredSchema.Reference> references = new ArrayList<>();
        draft.imports().forEach((name, imported) -> {
            if (registerImports) {
                var unused = register(name, imported);
            }
            references.add(new RegisteredSchema.Reference(
                    name, name, lookUp(name, imported).version()));
        });
        Map<String, Object> body = new TreeMap<>(Map.of("schema", draft.text()));
        if (draft.type() != SchemaType.AVRO) {
            body.put("schemaType", draft.type().name());
        }
        if (!references.isEmpty()) {
            body.put("references", references);
        }
        return body;
    }

    private static String path(String subject) {
        return "/subjects/" + URLEncoder.encode(subject, UTF_8).replace("+", "%20");
    }

    private static RegisteredSchema parse(JsonNode json, int id) {
        return new RegisteredSchema(
                json.path("id").asInt(id),
                json.hasNonNull("guid") ? UUID.fromString(json.get("guid").asString()) : null,
                json.path("version").asInt(0),
                json.hasNonNull("schemaType")
                        ? SchemaType.valueOf(json.get("schemaType").asString())
                        : SchemaType.AVRO,
                json.path("schema").asString(),
                json.path("references")
                        .valueStream()
                        .map(reference -> new RegisteredSchema.Reference(
                                reference.path("name").asString(),
                                reference.path("subject").asString(),
                                reference.path("version").asInt()))
                        .toList());
    }
}
