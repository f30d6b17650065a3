package io.fluxstreams;

import static org.apache.kafka.common.acl.AclOperation.ALTER_CONFIGS;
import static org.apache.kafka.common.acl.AclOperation.CREATE;
import static org.apache.kafka.common.acl.AclOperation.DELETE;
import static org.apache.kafka.common.acl.AclOperation.DESCRIBE_CONFIGS;
import static org.apache.kafka.common.acl.AclOperation.READ;
import static org.apache.kafka.common.acl.AclOperation.WRITE;

import io.fluxstreams.config.Settings;
import io.fluxstreams.internal.config.EngineConfig;
import io.fluxstreams.internal.plan.Plan;
import io.fluxstreams.internal.plan.Stage;
import io.fluxstreams.internal.topics.ClusterAdmin;
import io.fluxstreams.internal.topics.TopicSpec;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/**
 * The internal topics and the ACLs that an application needs, to ask of those who run its cluster. Immutable.
 *
 * <pre>{@code
 * System.out.println(ClusterRequirements.of(topology, settings, Map.of("payments", 6)));
 * }</pre>
 *
 * <p>Topics that are named only at run time are not listed: those that records are routed or {@linkplain
 * FluxStreams#send sent} to need Write, and those that match a source's pattern later need Read.
 */
public final class ClusterRequirements {
    /**
     * A topic that the application creates, unless it exists.
     *
     * @param name its name
     * @param partitions the exact number of its partitions
     * @param replicationFactor the number of replicas, or -1 for the brokers' default
     * @param configs its settings, sorted by name
     */
    public record InternalTopic(String name, int partitions, int replicationFactor, Map<String, String> configs) {
        /** Copies the settings. */
        public InternalTopic {
            configs = Collections.unmodifiableMap(new TreeMap<>(configs));
        }

        @Override
        public String toString() {
            return name + " --partitions " + partitions
                    + (replicationFactor > 0 ? " --replication-factor " + replicationFactor : "")
                    + configs.entrySet().stream()
                            .map(config -> " --config " + config)
                            .collect(Collectors.joining());
        }
    }

    /**
     * An operation that the application's user is to be allowed.
     *
     * @param operation what is allowed
     * @param resource the topic, group or transactional id, or a prefix of their names
     * @param required false if the application also runs without it
     * @param purpose what it is for, in words
     */
    public record Acl(AclOperation operation, ResourcePattern resource, boolean required, String purpose) {
        @Override
        public String toString() {
            String right = Stream.of(operation.name().split("_", -1))
                    .map(word -> word.charAt(0) + word.substring(1).toLowerCase(Locale.ROOT))
                    .collect(Collectors.joining());
            return right + " on "
                    + resource.resourceType().name().toLowerCase(Locale.ROOT).replace('_', ' ') + " "
                    + resource.name() + (resource.patternType() == PatternType.PREFIXED ? " (prefixed)" : "") + ": "
                    + purpose;
        }
    }

    private final List<InternalTopic> topics;
    private final List<InternalTopic> optionalTopics = new ArrayList<>();
    private final List<Acl> acls = new ArrayList<>();

    private ClusterRequirements(Plan plan, EngineConfig config) {
        topics = TopicSpec.withManifest(plan).stream()
                .map(spec -> describe(spec, config))
                .toList();
        String id = config.applicationId();
        acls.add(new Acl(READ, literal(ResourceType.GROUP, id), true, "sharing the work, and keeping offsets"));
        if (config.exactlyOnce()) {
            acls.add(new Acl(WRITE, prefixed(ResourceType.TRANSACTIONAL_ID, id), true, "exactly-once"));
        }
        addUserTopics(plan, config);
        if (!topics.isEmpty()) {
            ResourcePattern own = prefixed(ResourceType.TOPIC, id);
            acls.add(new Acl(READ, own, true, "internal topics"));
            acls.add(new Acl(WRITE, own, true, "internal topics"));
            acls.add(new Acl(CREATE, own, false, "creating the internal topics, unless they are made beforehand"));
            acls.add(new Acl(DELETE, own, false, "purging repartition topics, which otherwise grow; and resets"));
            acls.add(new Acl(DESCRIBE_CONFIGS, own, false, "checking the settings of the internal topics"));
            acls.add(new Acl(ALTER_CONFIGS, own, false, "correcting those settings"));
        }
    }

    /** Asks the brokers for the partition counts of the source topics, which needs Describe on them. Changes nothing. */
    public static Mono<ClusterRequirements> of(Topology topology, Settings settings) {
        return Mono.fromCallable(() -> {
                    try (ClusterAdmin admin = ClusterAdmin.connect(EngineConfig.of(settings))) {
                        Map<String, Integer> partitions =
                                admin.partitionCounts(topology.graph.sourceTopics(), topology.graph.sourcePatterns());
                        return plan(topology, settings, partitions);
                    }
                })
                .subscribeOn(Schedulers.boundedElastic());
    }

    /**
     * Works without brokers, for a user who has no rights yet.
     *
     * @param partitions the partition count of each source topic, by name
     * @throws IllegalArgumentException if a source topic has no count, or one below 1
     */
    public static ClusterRequirements of(Topology topology, Settings settings, Map<String, Integer> partitions) {
        Set<String> lacking = new TreeSet<>(topology.graph.sourceTopics());
        lacking.addAll(partitions.keySet());
        lacking.removeIf(topic -> partitions.getOrDefault(topic, 0) > 0);
        if (!lacking.isEmpty()) {
            throw new IllegalArgumentException(
                    "Give a partition count of at least 1 for topic " + String.join(", ", lacking) + ".");
        }
        return plan(topology, settings, partitions);
    }

    /** The changelogs, the repartition topics and the manifest. Empty if the application needs none. */
    public List<InternalTopic> topics() {
        return topics;
    }

    /** Topics that the application runs without: the one for replaying dead letters, if it can write any. */
    public List<InternalTopic> optionalTopics() {
        return List.copyOf(optionalTopics);
    }

    /** Every right that the application uses. */
    public List<Acl> acls() {
        return List.copyOf(acls);
    }

    /** The whole list as text, with each topic in the options of {@code kafka-topics --create --topic}. */
    @Override
    public String toString() {
        return section("Internal topics", topics.stream())
                + (optionalTopics.isEmpty() ? "" : section("To replay dead letters", optionalTopics.stream()))
                + section("Required ACLs", acls.stream().filter(Acl::required))
                + section("Optional ACLs", acls.stream().filter(acl -> !acl.required()));
    }

    private static ClusterRequirements plan(Topology topology, Settings settings, Map<String, Integer> partitions) {
        return new ClusterRequirements(
                topology.graph.plan(settings.applicationId(), partitions), EngineConfig.of(settings));
    }

    private void addUserTopics(Plan plan, EngineConfig config) {
        plan.stages().stream()
                .flatMap(stage -> stage.inputs().stream())
                .filter(input -> !input.repartition())
                .map(Stage.Input::topic)
                .distinct()
                .sorted()
                .forEach(name -> acls.add(new Acl(READ, topic(name), true, "input")));
        plan.globalTables().forEach(table -> {
            ResourcePattern topic = topic(table.changelog(config.applicationId()));
            acls.add(new Acl(READ, topic, true, "a global table"));
            acls.add(new Acl(DESCRIBE_CONFIGS, topic, false, "heeding a delete.retention.ms other than one day"));
        });
        new TreeSet<>(plan.outputTopics()).forEach(name -> acls.add(new Acl(WRITE, topic(name), true, "output")));
        Set<String> deadLetters = plan.deadLetterTopics(config.taskSettings().errorPolicy());
        deadLetters.forEach(name -> acls.add(new Acl(WRITE, topic(name), true, "dead letters")));
        deadLetters.forEach(name -> acls.add(new Acl(READ, topic(name), false, "listing and replaying dead letters")));
        if (!deadLetters.isEmpty()) {
            TopicSpec spec = TopicSpec.replay(config.applicationId());
            optionalTopics.add(describe(spec, config));
            ResourcePattern replays = topic(spec.name());
            Stream.of(READ, WRITE, CREATE)
                    .forEach(operation -> acls.add(new Acl(operation, replays, false, "replaying dead letters")));
            if (topics.isEmpty()) {
                // An earlier topology may have had state. Otherwise the rights on internal topics cover the manifest.
                String manifest = TopicSpec.manifest(config.applicationId()).name();
                acls.add(new Acl(READ, topic(manifest), false, "replaying dead letters, which looks for a reset"));
            }
        }
    }

    private static InternalTopic describe(TopicSpec spec, EngineConfig config) {
        return new InternalTopic(spec.name(), spec.partitions(), config.replicationFactor(), spec.config(config));
    }

    private static ResourcePattern topic(String name) {
        return literal(ResourceType.TOPIC, name);
    }

    private static ResourcePattern literal(ResourceType type, String name) {
        return new ResourcePattern(type, name, PatternType.LITERAL);
    }

    private static ResourcePattern prefixed(ResourceType type, String applicationId) {
        return new ResourcePattern(type, applicationId + "-", PatternType.PREFIXED);
    }

    private static String section(String title, Stream<?> items) {
        String lines = items.map(item -> "  " + item + "\n").collect(Collectors.joining());
        return title + ":\n" + (lines.isEmpty() ? "  none\n" : lines);
    }
}
