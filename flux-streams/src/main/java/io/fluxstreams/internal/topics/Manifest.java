package io.fluxstreams.internal.topics;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fluxstreams.error.FluxStreamsException;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.jspecify.annotations.Nullable;

/**
 * An application's own record of the topics that it owns and reads. A name cannot say who owns a topic: {@code
 * a-b-c-changelog} is the store {@code b-c} of application {@code a}, or the store {@code c} of {@code a-b}.
 *
 * <p>Layout: the compacted topic {@code <application.id>-flux-manifest}, with one partition. A key is a topic's name,
 * and a value is the text {@code FXMF 1 <role> <topic id>}, both in UTF-8. The role is a {@link Role} in lower case. A
 * repartition's value goes on with its {@link RepartitionContents}: {@code values} or {@code accumulators}, and the names of stores,
 * each after a space. A topic is claimed, with the zero id, before it is created. A tombstone withdraws an entry.
 */
final class Manifest {
    private static final String SUFFIX = "-flux-manifest";
    private static final String MARK = "FXMF";
    private static final String VERSION = "1";

    /** What a topic is to the application. */
    enum Role {
        KEY_VALUE,
        WINDOWED,
        REPARTITION,
        STREAM_INPUT,
        TABLE_INPUT,
        /** Given to the manifest itself while a reset is under way. */
        RESETTING;

        boolean isOwned() {
            return this == KEY_VALUE || this == WINDOWED || this == REPARTITION;
        }
    }

    /** Only a repartition has a cargo. */
    record Entry(Role role, Uuid id, RepartitionContents cargo) {
        Entry(Role role) {
            this(role, Uuid.ZERO_UUID, RepartitionContents.NONE);
        }

        boolean wasCreated() {
            return !id.equals(Uuid.ZERO_UUID);
        }

        /** Whether this speaks of the topic that now has the name, and not of an earlier one. */
        boolean owns(Uuid topicId) {
            return role.isOwned() && (!wasCreated() || id.equals(topicId));
        }
    }

    private Manifest() {}

    static boolean isManifest(String topic) {
        return topic.endsWith(SUFFIX);
    }

    static String topicOf(String applicationId) {
        return applicationId + SUFFIX;
    }

    /** The entries of a manifest that exists, by topic. */
    static Map<String, Entry> read(AdminCalls cluster, String applicationId) {
        String topic = topicOf(applicationId);
        Map<String, Entry> entries = new TreeMap<>();
        OneShotClients.scan(cluster, Map.of(new TopicPartition(topic, 0), 0L), record -> {
            if (record.value() == null) {
                entries.remove(text(record.key()));
            } else {
                entries.put(text(record.key()), decode(topic, text(record.value())));
            }
            return false;
        });
        return entries;
    }

    static void write(AdminCalls cluster, Map<String, Entry> entries) {
        String topic = topicOf(cluster.config().applicationId());
        if (!entries.isEmpty()) {
            OneShotClients.write(
                    cluster,
                    entries.entrySet().stream()
                            .map(e -> new ProducerRecord<>(topic, 0, e.getKey().getBytes(UTF_8), encode(e.getValue())))
                            .toList());
        }
    }

    /** Withdraws entries, in the order given. */
    static void erase(AdminCalls cluster, List<String> names) {
        String topic = topicOf(cluster.config().applicationId());
        OneShotClients.write(
                cluster,
                names.stream()
                        .map(name -> new ProducerRecord<byte[], byte[]>(topic, 0, name.getBytes(UTF_8), null))
                        .toList());
    }

    private static byte[] encode(Entry entry) {
        String head =
                String.join(" ", MARK, VERSION, word(entry.role()), entry.id().toString());
        return (entry.role() == Role.REPARTITION ? head + " " + entry.cargo().text() : head).getBytes(UTF_8);
    }

    private static Entry decode(String topic, String value) {
        String[] words = value.split(" ", -1);
        if (words.length > 1 && words[0].equals(MARK) && !words[1].equals(VERSION)) {
            throw new FluxStreamsException("The manifest " + topic + " has format " + words[1]
                    + ", but this release reads format " + VERSION + ". Upgrade Flux Streams.");
        }
        return Arrays.stream(Role.values())
                .filter(role -> value.matches(MARK + " " + VERSION + " " + word(role) + " [A-Za-z0-9_-]{22}"
                        + (role == Role.REPARTITION ? " " + RepartitionContents.PATTERN : "")))
                .map(role -> new Entry(
                        role,
                        Uuid.fromString(words[3]),
                        role == Role.REPARTITION
                                ? RepartitionContents.parse(List.of(words).subList(4, words.length))
                                : RepartitionContents.NONE))
                .findFirst()
                .orElseThrow(() -> new FluxStreamsException("Topic " + topic + " holds a record that Flux Streams did"
                        + " not write. Delete the topic, or choose another application.id."));
    }

    private static String word(Role role) {
        return role.name().toLowerCase(Locale.ROOT);
    }

    private static String text(byte @Nullable [] bytes) {
        return bytes == null ? "" : new String(bytes, UTF_8);
    }
}
