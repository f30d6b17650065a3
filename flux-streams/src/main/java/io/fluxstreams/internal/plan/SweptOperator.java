package io.fluxstreams.internal.plan;

/** An operator that a fill asks for its results again, key by key of its parents' stores. One key may give any number. */
public interface SweptOperator {
    /** Takes up a key of the store of the parent with this index. Whatever is unfinished at a seal must be stored. */
    void sweep(int parent, byte[] key);

    /** Does a bounded piece of the work that it has taken up. Returns false if none was left. */
    boolean step();
}
