package io.fluxstreams.internal.format;

import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Where a dead letter enters the topology again. It is the letter's header {@code replay}: the text {@code FXRP 1}, then
 * these fields, each after a space.
 *
 * @param parent which of the operator's parents the record came from
 * @param fingerprint identifies the operator by its place in the topology
 * @param label the name that the user gave the operator; left out if there is none
 */
public record ReplayPoint(
        Way way, int parent, String fingerprint, @Nullable String label) {
    public static final String HEADER = "replay";

    /** The header that holds a {@link RecordCopy}. */
    public static final String COPY_HEADER = "replay.record";

    /** The header that says why a letter has no replay point. */
    public static final String REFUSAL_HEADER = "unreplayable";

    private static final Pattern LAYOUT = Pattern.compile("FXRP 1 (SOURCE|INPUT|COPY) (\\d{1,9}) (\\w+)(?: (\\S+))?");

    /** How the record that failed is had again. */
    public enum Way {
        /** The input could not be decoded, and so is new to all operators. */
        SOURCE,
        /** From the input, by those functions before the operator that changed it. */
        INPUT,
        /** The letter holds a copy of it as it reached the operator. */
        COPY
    }

    public static @Nullable ReplayPoint of(InputRecord letter) {
        Matcher fields = LAYOUT.matcher(String.valueOf(DeadLetterHeaders.text(letter, HEADER)));
        return fields.matches()
                ? new ReplayPoint(
                        Way.valueOf(fields.group(1)),
                        Integer.parseInt(fields.group(2)),
                        fields.group(3),
                        fields.group(4))
                : null;
    }

    /** Why a letter cannot be replayed, as far as the letter itself tells; otherwise null. */
    public static @Nullable String refusalOf(InputRecord letter) {
        String refusal = DeadLetterHeaders.text(letter, REFUSAL_HEADER);
        return refusal != null || (of(letter) != null && DeadLetterHeaders.inputOrTask(letter) != null)
                ? refusal
                : "It was written by another release of Flux Streams, and does not tell this one where to resume.";
    }

    @Override
    public String toString() {
        return "FXRP 1 " + way + " " + parent + " " + fingerprint + (label == null ? "" : " " + label);
    }
}
