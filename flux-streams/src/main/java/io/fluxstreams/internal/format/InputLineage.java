package io.fluxstreams.internal.format;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * What one input partition has fed, as of the offset that this is committed with.
 *
 * <p>Layout: the word {@code fed:<seenRound>,<wantedRound>,<partitions>,<grownAt>} of the offset's metadata, with {@code ,1} after a resize, continued by {@code
 * ;<id>,<shape>,<build>,<round>,<brokenAt>,<stoppedAt + 1>} for each entry. While the entry is filling, {@code
 * ,<step>,<offset>,<key>} follows. Zeros at the end of an entry are left out. A reader passes over further fields.
 * Each later entry that differs only in its id and shape is added to it as {@code /<id><shape>}.
 *
 * @param seenRound for a repartition, the latest round of which a record may lie before the offset
 * @param wantedRound for a repartition, the latest round that a store fills from, or has filled from
 * @param entries by the id of a store or repartition, the most recently fed first
 */
public record InputLineage(int seenRound, int wantedRound, Growth growth, Map<String, Entry> entries) {
    /** Stands for the offset at which an entry stopped, if it has not. */
    public static final long FED = -1;

    /** Stands for the offset at which an entry stopped, or its fill stood, if a tool has since moved the offsets. */
    public static final long LOST = -2;

    /** The length of the id of a store or repartition. */
    public static final int ID_LENGTH = 7;

    private static final String MARK = " fed:";

    /**
     * When a source topic last gained partitions.
     *
     * @param partitions how many it has; 0 if that is not recorded
     * @param offset the records before this were written when it had fewer
     * @param resized whether the task may have state that was made from the records of other partitions
     */
    public record Growth(int partitions, long offset, boolean resized) {
        public static final Growth UNKNOWN = new Growth(0, 0, false);

        /** What it is for a task that finds this many partitions, and starts at this offset. */
        public Growth to(int count, long start) {
            return new Growth(count, partitions == 0 || partitions == count ? offset : start, resized);
        }
    }

    /**
     * A store or repartition that the input feeds, or once fed.
     *
     * @param shape a digest of what it is made from
     * @param build counts the times that a table was emptied, to tell which of two inputs fed it last
     * @param round for a repartition, the round that this task writes. For its reader, the round that filled it
     * @param brokenAt for a repartition, the first round after this task last failed to write it. For a store that is
     *     made from a stream, 1 if it started without the earlier records
     * @param stoppedAt the offset from which a topology without it has read on, or {@link #FED}
     * @param cursor null unless it is filling
     */
    public record Entry(
            String shape,
            int build,
            int round,
            int brokenAt,
            long stoppedAt,
            @Nullable Cursor cursor) {
        public Entry withCursor(@Nullable Cursor next) {
            return new Entry(shape, build, round, brokenAt, stoppedAt, next);
        }

        public Entry withStoppedAt(long offset) {
            return new Entry(shape, build, round, brokenAt, offset, cursor);
        }

        private Entry withShape(String other) {
            return new Entry(other, build, round, brokenAt, stoppedAt, cursor);
        }

        private String text() {
            String fields = shape + "," + build + "," + round + "," + brokenAt + "," + (stoppedAt + 1);
            return cursor == null
                    ? fields.replaceFirst("(,0)+$", "")
                    : fields + "," + cursor.step() + "," + cursor.offset() + "," + cursor.key();
        }
    }

    /**
     * How far a fill has come.
     *
     * @param offset the next offset to read, or the index of the store that is being swept
     * @param key in hexadecimal, the lowest key that is still to be swept, or the set of writers that have finished
     */
    public record Cursor(int step, long offset, String key) {
        public static final Cursor START = new Cursor(0, 0, "");
    }

    public InputLineage {
        entries = Collections.unmodifiableMap(new LinkedHashMap<>(entries));
    }

    /** Null if the metadata has none, as when 0.1.0 or a tool committed the offset. */
    static @Nullable InputLineage parse(String metadata) {
        int start = metadata.indexOf(MARK);
        if (start < 0 || !metadata.startsWith(PendingWatermarks.HEADER)) {
            return null;
        }
        return ofText(metadata.substring(start));
    }

    /** Reads what {@link #text} gave, and passes over any further words. */
    public static InputLineage ofText(String text) {
        String[] parts = text.substring(MARK.length()).split(" ", -1)[0].split(";", -1);
        Map<String, Entry> entries = new LinkedHashMap<>();
        for (int i = 1; i < parts.length; i++) {
            String[] alike = parts[i].split("/", -1);
            String[] fields = alike[0].split(",", -1);
            Entry entry = new Entry(
                    fields[1],
                    (int) number(fields, 2),
                    (int) number(fields, 3),
                    (int) number(fields, 4),
                    number(fields, 5) - 1,
                    fields.length > 8 ? new Cursor((int) number(fields, 6), number(fields, 7), fields[8]) : null);
            entries.put(fields[0], entry);
            for (int next = 1; next < alike.length; next++) {
                entries.put(alike[next].substring(0, ID_LENGTH), entry.withShape(alike[next].substring(ID_LENGTH)));
            }
        }
        String[] rounds = parts[0].split(",", -1);
        return new InputLineage(
                (int) number(rounds, 0),
                (int) number(rounds, 1),
                new Growth((int) number(rounds, 2), number(rounds, 3), number(rounds, 4) > 0),
                entries);
    }

    public InputLineage withGrowth(Growth next) {
        return new InputLineage(seenRound, wantedRound, next, entries);
    }

    /** The same without the entries of some ids, and without what it notes about them for other partitions. */
    public InputLineage without(Predicate<String> ids) {
        Map<String, Entry> rest = new LinkedHashMap<>(entries);
        rest.keySet().removeIf(id -> ids.test(id.split("@", -1)[0]));
        return new InputLineage(seenRound, wantedRound, growth, rest);
    }

    /** Whether any entry has gone on to another round since the earlier lineage. */
    public boolean hasOtherRoundsThan(@Nullable InputLineage earlier) {
        return entries.entrySet().stream().anyMatch(now -> {
            Entry before = earlier == null ? null : earlier.entries.get(now.getKey());
            return now.getValue().round() != (before == null ? 0 : before.round());
        });
    }

    /** The word, after a space. */
    public String text() {
        StringBuilder text =
                new StringBuilder(MARK).append(seenRound).append(',').append(wantedRound);
        text.append(',').append(growth.partitions()).append(',').append(growth.offset());
        text.append(growth.resized() ? ",1" : "");
        List<StringBuilder> groups = new ArrayList<>();
        Map<Entry, StringBuilder> byState = new HashMap<>();
        entries.forEach((id, entry) -> {
            Entry state = entry.withShape("");
            StringBuilder alike = id.length() == ID_LENGTH ? byState.get(state) : null;
            if (alike == null) {
                groups.add(new StringBuilder(";").append(id).append(',').append(entry.text()));
                byState.put(state, groups.get(groups.size() - 1));
            } else {
                alike.append('/').append(id).append(entry.shape());
            }
        });
        groups.forEach(text::append);
        return text.toString();
    }

    private static long number(String[] fields, int index) {
        return index < fields.length ? Long.parseLong(fields[index]) : 0;
    }
}
