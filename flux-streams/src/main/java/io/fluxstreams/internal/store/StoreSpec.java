package io.fluxstreams.internal.store;

import io.fluxstreams.internal.format.ValueFormat;
import java.util.function.BiConsumer;
import org.apache.kafka.common.serialization.Serde;
import org.jspecify.annotations.Nullable;

/**
 * A named store with values of type {@code S}. Keys are bytes, laid out by the operator that owns the store. Compared
 * by identity, and changed only while the topology is being built.
 */
public final class StoreSpec<S> {
    /**
     * Tells from one stored row whether the store was made by an operator like the present one.
     *
     * @param key the row to look at; null if any will do
     * @param value is given the changelog's name and the row's value, and throws if they do not fit
     */
    @SuppressWarnings("ArrayRecordComponent")
    public record RowCheck(byte @Nullable [] key, BiConsumer<String, byte[]> value) {}

    private final String name;
    private final Serde<S> serde;
    private boolean inMemory;
    private @Nullable String outputDefinition;
    private @Nullable RowCheck rowCheck;

    public StoreSpec(String name, Serde<S> serde) {
        this.name = name;
        this.serde = serde;
    }

    /** Gives a text that changes with what its rows are written and shown as. Only while the topology is being built. */
    public void defineOutput(String text) {
        outputDefinition = text;
    }

    public @Nullable String outputDefinition() {
        return outputDefinition;
    }

    public String name() {
        return name;
    }

    public Serde<S> serde() {
        return serde;
    }

    public boolean inMemory() {
        return inMemory;
    }

    public void keepInMemory() {
        inMemory = true;
    }

    /** Null if the rows are the user's, and have no mark. */
    public @Nullable RowCheck rowCheck() {
        ValueFormat format = ValueFormat.of(serde);
        return format == null || rowCheck != null ? rowCheck : new RowCheck(null, format::check);
    }

    public void setRowCheck(RowCheck check) {
        rowCheck = check;
    }

    public String changelog(String applicationId) {
        return changelog(applicationId, name);
    }

    public static String changelog(String applicationId, String store) {
        return applicationId + "-" + store + "-changelog";
    }
}
