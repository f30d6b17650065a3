package io.fluxstreams.internal.lineage;

import io.fluxstreams.internal.plan.Node;

/**
 * The shape of a store that is made from a stream. Such a store is kept whatever feeds it, so its shape says only how to
 * read its rows.
 *
 * <p>As text: {@code +}; the revision, unless that is 0; and {@code ~} with the definition, unless that is empty.
 *
 * @param definition a digest of the arguments that its accumulators depend on, such as a sort order
 */
record StreamShape(int revision, String definition) {
    static final String MARK = "+";

    /** The text for a stage upstream of the store. Only the stage that has the rows knows what they are. */
    static final String REMOTE = MARK + "-";

    private static final int DIGEST_LENGTH = 5;

    static StreamShape of(Node node) {
        String definition = node.definition();
        return new StreamShape(
                node.revision(), definition.isEmpty() ? "" : FillTargets.digest(definition, DIGEST_LENGTH));
    }

    /** The text must not be {@link #REMOTE}. The shape of a store that derives from tables counts as revision 0. */
    static StreamShape parse(String text) {
        String[] parts = (text.startsWith(MARK) ? text.substring(MARK.length()) : "").split("~", 2);
        return new StreamShape(parts[0].isEmpty() ? 0 : Integer.parseInt(parts[0]), parts.length > 1 ? parts[1] : "");
    }

    StreamShape withoutRevision() {
        return new StreamShape(0, definition);
    }

    String text() {
        return MARK + (revision > 0 ? revision : "") + (definition.isEmpty() ? "" : "~" + definition);
    }
}
