package io.fluxstreams.internal.topics;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.lineage.KeyLayouts;
import io.fluxstreams.internal.lineage.LineageCopy;
import io.fluxstreams.internal.lineage.StoreShapes;
import io.fluxstreams.internal.lineage.TopicWriters;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.header.Header;
import org.jspecify.annotations.Nullable;

/**
 * Records which topics an application owns and reads. Names alone cannot tell: {@code a-b-c-changelog} may be the store
 * {@code b-c} of application {@code a}, or the store {@code c} of {@code a-b}.
 *
 * <p>Layout: the compacted topic {@code <application.id>-flux-manifest}, with one partition. A key is a topic's name,
 * and a value is the text {@code FXMF 1 <role> <topic id>}, both in UTF-8. The role is a {@link Role} in lower case. A
 * repartition's value continues with its {@link RepartitionContents}: {@code values} or {@code accumulators}, then the
 * names of stores, each after a space. A topic is claimed with the zero id before it is created. A tombstone deletes an
 * entry.
 *
 * <p>The record under {@code <application.id>-flux-reset} has the time of the last reset as its timestamp. Its value is
 * that of a stream input, because release 0.1.0 passes over an input that does not exist, but refuses an unknown role.
 * So are the values of the {@link Note}s, whose text is in the header {@code note}, in UTF-8.
 */
final class Manifest {
    private static final String SUFFIX = "-flux-manifest";
    private static final String LAST_RESET_SUFFIX = "-flux-reset";
    private static final String MARK = "FXMF";
    private static final String VERSION = "1";

    private static final String NOTE_HEADER = "note";

    /** A text about the whole application, under {@code <application.id>-flux-<name in lower case>}. */
    enum Note {
        /** The text of {@link StoreShapes}. */
        STORES,
        /** The text of {@link KeyLayouts}. */
        KEYS,
        /** The text of {@link TopicWriters}. */
        WRITERS,
        /** What release 0.1.0 had of the stores, as {@link LineageCopy#inherited} gives it. */
        INHERITED,
        /** The name of the group's assignor, once a {@link DeploymentFence} has changed it. */
        ASSIGNOR,
        /** The text of a {@link DeploymentFence} whose change has been begun. */
        PENDING,
        /** The text of {@link MisplacedRecords}. */
        MISPLACED,
        /** Not empty while a resize keeps release 0.1.0 out. See {@link Manifest#lockFirstRelease}. */
        LOCK;

        String key(String applicationId) {
            return this == LOCK ? topicOf(applicationId) : applicationId + "-flux-" + name().toLowerCase(Locale.ROOT);
        }
    }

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

    /** The contents are {@link RepartitionContents#NONE} unless the topic is a repartition. */
    record Entry(Role role, Uuid id, RepartitionContents contents) {
        Entry(Role role) {
            this(role, Uuid.ZERO_UUID, RepartitionContents.NONE);
        }

        boolean wasCreated() {
            return !id.equals(Uuid.ZERO_UUID);
        }

        /** Whether this entry claims the topic with this id, rather than an earlier topic of the same name. */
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

    /** The key of a resize's mark, which has the id {@link Uuid#ONE_UUID} while it is under way. No topic has this name. */
    static String resizeKey(String applicationId) {
        return applicationId + "-flux-resize";
    }

    /** The entries by topic. The manifest must exist. */
    static Map<String, Entry> read(AdminCalls cluster, String applicationId) {
        return read(cluster, applicationId, copy -> {}, new HashMap<>(), end -> {});
    }

    /**
     * @param lineage is given each copy of the lineage in turn, and an empty one for each reset
     * @param notes is given the text of each note, by its key
     * @param end is given the offset after each record
     */
    static Map<String, Entry> read(
            AdminCalls cluster,
            String applicationId,
            Consumer<LineageCopy> lineage,
            Map<String, String> notes,
            LongConsumer end) {
        String topic = topicOf(applicationId);
        Map<String, Entry> entries = new TreeMap<>();
        List<String> resets = List.of(applicationId + LAST_RESET_SUFFIX, topic);
        OneShotClients.scan(cluster, Map.of(new TopicPartition(topic, 0), 0L), record -> {
            end.accept(record.offset() + 1);
            Header note = record.headers().lastHeader(NOTE_HEADER);
            if (note == null && resets.contains(text(record.key()))) {
                lineage.accept(LineageCopy.NONE);
                // The rows that the tables have written outlast a reset, and so do the records of the sources.
                String writers = Note.WRITERS.key(applicationId);
                notes.keySet().retainAll(Set.of(writers, Note.MISPLACED.key(applicationId)));
                notes.computeIfPresent(writers, (key, text) -> TopicWriters.afterReset(text));
            }
            if (text(record.key()).equals(LineageBackup.key(applicationId))) {
                lineage.accept(LineageBackup.parse(record));
            } else if (note != null) {
                notes.put(text(record.key()), text(note.value()));
            } else if (record.value() == null) {
                entries.remove(text(record.key()));
            } else {
                entries.put(text(record.key()), decode(topic, text(record.value())));
            }
            return false;
        });
        entries.remove(applicationId + LAST_RESET_SUFFIX);
        return entries;
    }

    static void recordReset(AdminCalls cluster) {
        write(cluster, Map.of(cluster.config().applicationId() + LAST_RESET_SUFFIX, new Entry(Role.STREAM_INPUT)));
    }

    /** Zero if no reset is known. A resize counts as one. The manifest must exist. */
    static long lastResetAt(AdminCalls cluster, String applicationId) {
        String topic = topicOf(applicationId);
        // Of a reset by release 0.1.0 there is only the deleted flag, until it is compacted away.
        List<String> keys = List.of(applicationId + LAST_RESET_SUFFIX, topic, resizeKey(applicationId));
        AtomicLong time = new AtomicLong();
        OneShotClients.scan(cluster, Map.of(new TopicPartition(topic, 0), 0L), record -> {
            if (keys.contains(text(record.key()))) {
                time.set(record.timestamp());
            }
            return false;
        });
        return time.get();
    }

    static void write(AdminCalls cluster, Map<String, Entry> entries) {
        write(cluster, List.of(), entries);
    }

    /** The same, after some other records. */
    static void write(AdminCalls cluster, List<ProducerRecord<byte[], byte[]>> first, Map<String, Entry> entries) {
        String id = cluster.config().applicationId();
        List<ProducerRecord<byte[], byte[]>> records = new ArrayList<>(first);
        entries.forEach((name, entry) -> records.add(toRecord(id, name, entry)));
        send(cluster, records);
    }

    /** Deletes entries, in the order given. */
    static void delete(AdminCalls cluster, List<String> names) {
        String id = cluster.config().applicationId();
        send(cluster, names.stream().map(name -> toRecord(id, name, null)).toList());
    }

    static ProducerRecord<byte[], byte[]> toRecord(String applicationId, String name, @Nullable Entry entry) {
        return new ProducerRecord<>(
                topicOf(applicationId), 0, name.getBytes(UTF_8), entry == null ? null : encode(entry));
    }

    static ProducerRecord<byte[], byte[]> toRecord(String applicationId, Note note, String text) {
        ProducerRecord<byte[], byte[]> record =
                toRecord(applicationId, note.key(applicationId), new Entry(Role.STREAM_INPUT));
        record.headers().add(NOTE_HEADER, text.getBytes(UTF_8));
        return record;
    }

    /**
     * Sets or clears the flag of a reset, which is the only mark at which release 0.1.0 refuses to start. The header
     * tells later releases that it is no reset.
     */
    static ProducerRecord<byte[], byte[]> lockFirstRelease(String applicationId, boolean locked) {
        ProducerRecord<byte[], byte[]> record =
                toRecord(applicationId, Note.LOCK.key(applicationId), locked ? new Entry(Role.RESETTING) : null);
        record.headers().add(NOTE_HEADER, (locked ? "resize" : "").getBytes(UTF_8));
        return record;
    }

    static void send(AdminCalls cluster, List<ProducerRecord<byte[], byte[]>> records) {
        if (!records.isEmpty()) {
            OneShotClients.write(cluster, records);
        }
    }

    private static byte[] encode(Entry entry) {
        String head = String.join(
                " ", MARK, VERSION, roleName(entry.role()), entry.id().toString());
        return (entry.role() == Role.REPARTITION ? head + " " + entry.contents().text() : head).getBytes(UTF_8);
    }

    private static Entry decode(String topic, String value) {
        String[] words = value.split(" ", -1);
        if (words.length > 1 && words[0].equals(MARK) && !words[1].equals(VERSION)) {
            throw new FluxStreamsException("The manifest " + topic + " has format " + words[1]
                    + ", but this release reads format " + VERSION + ". Upgrade Flux Streams.");
        }
        for (Role role : Role.values()) {
            String head = MARK + " " + VERSION + " " + roleName(role) + " [A-Za-z0-9_-]{22}";
            if (value.matches(role == Role.REPARTITION ? head + " " + RepartitionContents.PATTERN : head)) {
                List<String> contents = List.of(words).subList(4, words.length);
                return new Entry(role, Uuid.fromString(words[3]), RepartitionContents.parse(contents));
            }
        }
        throw new FluxStreamsException("Topic " + topic + " holds a record that Flux Streams did not write. Delete the"
                + " topic, or choose another application.id.");
    }

    private static String roleName(Role role) {
        return role.name().toLowerCase(Locale.ROOT);
    }

    private static String text(byte @Nullable [] bytes) {
        return bytes == null ? "" : new String(bytes, UTF_8);
    }
}
