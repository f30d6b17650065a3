package io.fluxstreams.registry;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** The registry's contents, and the answer to each request. */
final class Subjects {
    static final JsonMapper JSON = JsonMapper.builder().build();

    private static final String GLOBAL = "";

    private final List<StoredSchema> schemas = new ArrayList<>();
    private final Map<String, List<StoredSchema>> subjects = new TreeMap<>();
    private final Map<String, String> levels = new HashMap<>(Map.of(GLOBAL, "BACKWARD"));
    private final Compatibility compatibility = new Compatibility(reference -> version(
            reference.path("subject").asString(), reference.path("version").asString()));

    synchronized List<String> names() {
        return List.copyOf(subjects.keySet());
    }

    /** Answers a request, whose path is given as decoded segments. */
    synchronized Object answer(String method, List<String> path, JsonNode body) {
        // Fixed words and names alternate, except that two routes begin with two fixed words.
        int first = path.get(0).equals("schemas") || path.get(0).equals("compatibility") ? 2 : 1;
        String route = IntStream.range(0, path.size())
                .mapToObj(i -> i >= first && (i - first) % 2 == 0 ? "*" : path.get(i))
                .collect(Collectors.joining("/", method + " ", ""));
        String name = path.size() > first ? path.get(first) : GLOBAL;
        String last = path.get(path.size() - 1);
        return switch (route) {
            case "GET schemas/types" -> List.of("AVRO", "JSON", "PROTOBUF");
            case "GET schemas/ids/*" ->
                describe(find(schemas, schema -> String.valueOf(schema.id()).equals(name)));
            case "GET schemas/guids/*" ->
                describe(find(schemas, schema -> schema.guid().toString().equals(name)));
            case "GET subjects" -> names();
            case "GET subjects/*/versions" -> numbers(name);
            case "GET subjects/*/versions/*" -> describe(name, version(name, last));
            case "POST subjects/*" ->
                describe(name, find(versions(name), parse(body).guid()));
            case "POST subjects/*/versions" -> describe(name, register(name, parse(body)));
            case "DELETE subjects/*" -> {
                List<Integer> deleted = numbers(name);
                subjects.remove(name);
                yield deleted;
            }
            case "POST compatibility/subjects/*/versions" -> verdict(problems(name, parse(body), history(name)));
            case "POST compatibility/subjects/*/versions/*" ->
                verdict(problems(name, parse(body), List.of(version(name, last))));
            case "GET config", "GET config/*" -> Map.of("compatibilityLevel", level(name));
            case "PUT config", "PUT config/*" -> {
                String level = body.path("compatibility").asString("");
                if (!level.matches("NONE|(BACKWARD|FORWARD|FULL)(_TRANSITIVE)?")) {
                    throw new ApiException(42203, "Invalid compatibility level");
                }
                levels.put(name, level);
                yield Map.of("compatibility", level);
            }
            default -> throw new ApiException(404, "HTTP 404 Not Found");
        };
    }

    private StoredSchema register(String subject, StoredSchema given) {
        StoredSchema schema = schemas.stream()
                .filter(known -> known.guid().equals(given.guid()))
                .findFirst()
                .orElse(given);
        if (!subjects.getOrDefault(subject, List.of()).contains(schema)) {
            List<String> problems = problems(subject, schema, history(subject));
            if (!problems.isEmpty()) {
                throw new ApiException(
                        409, "The schema is incompatible with an earlier one: " + String.join(" ", problems));
            }
            if (schema.id() > schemas.size()) {
                schemas.add(schema);
            }
            subjects.computeIfAbsent(subject, unused -> new ArrayList<>()).add(schema);
        }
        return schema;
    }

    /** The versions that a new one is compared with. */
    private List<StoredSchema> history(String subject) {
        List<StoredSchema> all = subjects.getOrDefault(subject, List.of());
        return all.isEmpty() || level(subject).endsWith("TRANSITIVE") ? all : List.of(all.get(all.size() - 1));
    }

    private List<String> problems(String subject, StoredSchema schema, List<StoredSchema> earlier) {
        String level = level(subject);
        List<String> problems = new ArrayList<>();
        for (StoredSchema old : earlier) {
            if (level.startsWith("BACKWARD") || level.startsWith("FULL")) {
                problems.addAll(compatibility.problems(schema, old));
            }
            if (level.startsWith("FORWARD") || level.startsWith("FULL")) {
                problems.addAll(compatibility.problems(old, schema));
            }
        }
        return problems;
    }

    private String level(String subject) {
        return requireNonNull(levels.getOrDefault(subject, levels.get(GLOBAL)));
    }

    private StoredSchema parse(JsonNode body) {
        try {
            String type = body.hasNonNull("schemaType") ? body.get("schemaType").asString() : "AVRO";
            String text = body.required("schema").stringValue();
            ArrayNode references = JSON.createArrayNode();
            body.path("references")
                    .forEach(reference -> references
                            .addObject()
                            .put("name", reference.path("name").asString())
                            .put("subject", reference.path("subject").asString())
                            .put("version", reference.path("version").asInt()));
            StoredSchema schema = new StoredSchema(
                    schemas.size() + 1,
                    type,
                    type.equals("PROTOBUF") ? text : JSON.readTree(text).toString(),
                    references);
            compatibility.validate(schema);
            return schema;
        } catch (RuntimeException e) {
            throw new ApiException(42201, "Invalid schema: " + e.getMessage());
        }
    }

    private List<StoredSchema> versions(String subject) {
        List<StoredSchema> versions = subjects.get(subject);
        if (versions == null) {
            throw new ApiException(40401, "Subject '" + subject + "' not found.");
        }
        return versions;
    }

    private List<Integer> numbers(String subject) {
        return IntStream.rangeClosed(1, versions(subject).size()).boxed().toList();
    }

    private StoredSchema version(String subject, String version) {
        List<StoredSchema> versions = versions(subject);
        if (!version.matches("latest|-1|[1-9]\\d{0,8}")) {
            throw new ApiException(42202, "Invalid version " + version);
        }
        int number = version.equals("latest") || version.equals("-1") ? versions.size() : Integer.parseInt(version);
        if (number > versions.size()) {
            throw new ApiException(40402, "Version " + number + " not found.");
        }
        return versions.get(number - 1);
    }

    private static StoredSchema find(List<StoredSchema> among, UUID guid) {
        return find(among, schema -> schema.guid().equals(guid));
    }

    private static StoredSchema find(List<StoredSchema> among, Predicate<StoredSchema> wanted) {
        return among.stream().filter(wanted).findFirst().orElseThrow(() -> new ApiException(40403, "Schema not found"));
    }

    private static Map<String, Object> verdict(List<String> problems) {
        return Map.of("is_compatible", problems.isEmpty(), "messages", problems);
    }

    private ObjectNode describe(String subject, StoredSchema schema) {
        return describe(schema)
                .put("subject", subject)
                .put("version", versions(subject).indexOf(schema) + 1)
                .put("id", schema.id());
    }

    private static ObjectNode describe(StoredSchema schema) {
        ObjectNode json =
                JSON.createObjectNode().put("guid", schema.guid().toString()).put("schema", schema.text());
        if (!schema.type().equals("AVRO")) {
            json.put("schemaType", schema.type());
        }
        return schema.references().isEmpty() ? json : json.set("references", schema.references());
    }
}
