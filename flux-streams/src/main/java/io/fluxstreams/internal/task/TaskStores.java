package io.fluxstreams.internal.task;

import io.fluxstreams.internal.format.CurrentKey;
import io.fluxstreams.internal.format.OutputRecord;
import io.fluxstreams.internal.store.CacheBudget;
import io.fluxstreams.internal.store.CachedStore;
import io.fluxstreams.internal.store.StoreSpec;
import io.fluxstreams.internal.store.TableSpec;
import io.fluxstreams.state.ByteReader;
import io.fluxstreams.state.ByteStore;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.function.Function;

/** The stores of one task. */
final class TaskStores {
    private final Function<StoreSpec<?>, ByteStore> disks;
    private final List<CachedStore<?>> stores = new ArrayList<>();
    private final CurrentKey currentKey = new CurrentKey();

    TaskStores(Function<StoreSpec<?>, ByteStore> disks) {
        this.disks = disks;
    }

    void open(StoreSpec<?> spec, String applicationId, CacheBudget cache, Executor mailbox) {
        CachedStore<?> store =
                new CachedStore<>(spec, disks.apply(spec), spec.changelog(applicationId), cache, mailbox);
        store.setCurrentKey(currentKey);
        stores.add(store);
    }

    CurrentKey currentKey() {
        return currentKey;
    }

    @SuppressWarnings("unchecked")
    <S> CachedStore<S> get(StoreSpec<S> spec) {
        return (CachedStore<S>) stores.stream()
                .filter(store -> store.spec() == spec)
                .findFirst()
                .orElseThrow(
                        () -> new IllegalArgumentException("Store '" + spec.name() + "' is not part of this task"));
    }

    List<CachedStore<?>> all() {
        return List.copyOf(stores);
    }

    /** A store without its uncommitted changes. */
    ByteReader committedRows(StoreSpec<?> spec) {
        return disks.apply(spec);
    }

    ByteReader global(TableSpec<?, ?, ?> table) {
        return disks.apply(table.store());
    }

    long changedBytes() {
        long bytes = 0;
        for (int i = 0; i < stores.size(); i++) {
            bytes += stores.get(i).changedBytes();
        }
        return bytes;
    }

    List<Epoch.Changes> seal(int partition, int maxRecordBytes, ErrorHandler errors) {
        List<Epoch.Changes> changes = new ArrayList<>();
        for (CachedStore<?> store : stores) {
            Collection<OutputRecord> records =
                    store.seal(partition, maxRecordBytes, (key, cause) -> errors.handleRow(store.spec(), key, cause));
            if (!records.isEmpty()) {
                changes.add(new Epoch.Changes(store.spec(), records));
            }
        }
        return changes;
    }

    void committed() {
        stores.forEach(CachedStore::committed);
    }

    void trim() {
        stores.forEach(CachedStore::trim);
    }

    void close() {
        stores.forEach(CachedStore::close);
    }
}
