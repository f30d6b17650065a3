package io.fluxstreams.internal.store;

import org.apache.kafka.common.serialization.Serde;

/**
 * A named store with values of type {@code S}. Keys are bytes, laid out by the operator that owns the store. Compared
 * by identity, and changed only while the topology is being built.
 */
public final class StoreSpec<S> {
    private final String name;
    private final Serde<S> serde;
    private boolean inMemory;

    public StoreSpec(String name, Serde<S> serde) {
        this.name = name;
        this.serde = serde;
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

    public String changelog(String applicationId) {
        return changelog(applicationId, name);
    }

    public static String changelog(String applicationId, String store) {
        return applicationId + "-" + store + "-changelog";
    }
}
