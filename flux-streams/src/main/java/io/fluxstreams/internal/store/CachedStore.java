package io.fluxstreams.internal.store;

import io.fluxstreams.internal.format.OutputRecord;
import io.fluxstreams.internal.format.PackedRecords;
import io.fluxstreams.internal.format.TopicCodec;
import io.fluxstreams.state.ByteStore;
import io.fluxstreams.state.Cursor;
import io.fluxstreams.state.Entry;
import io.fluxstreams.state.KeyRange;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import org.apache.kafka.common.serialization.Serde;
import org.jspecify.annotations.Nullable;

/**
 * A task's view of one store: committed rows on disk, under a cache of objects that holds everything uncommitted.
 *
 * <p>A changed row is serialized once, when the epoch is sealed, and cannot be evicted until that epoch is on disk.
 * Objects in the cache belong to the cache: a value that could change is copied, through the serde, on its way in or
 * out. Only {@link #edit} and {@link #update} skip the copy, so that an aggregate can be changed in place.
 *
 * <p>Called on the task's thread only. Key arrays are handed over and must not be changed afterwards.
 */
public final class CachedStore<S> {
    private static final int SLOT_OVERHEAD = 112;

    private final StoreSpec<S> spec;
    private final ByteStore disk;
    private final String changelog;
    private final TopicCodec<S> codec;
    private final MemoryBudget budget;
    private final ByteMap<CacheEntry<S>> slots = new ByteMap<>();
    private List<CacheEntry<S>> dirty = new ArrayList<>();
    private List<CacheEntry<S>> inFlight = List.of();

    /** The uncommitted slots in key order. Built only when a scan needs it. */
    private @Nullable NavigableMap<byte[], CacheEntry<S>> ordered;

    private int orderedDirty;

    /** Whether every row is in the cache, so that a miss need not ask the disk. */
    private boolean complete;

    private long weight;
    private long charged;
    private long dirtyWeight;

    public CachedStore(StoreSpec<S> spec, ByteStore disk, String changelog, MemoryBudget budget) {
        this.spec = spec;
        this.disk = disk;
        this.changelog = changelog;
        this.codec = new TopicCodec<>(spec.serde(), changelog);
        this.budget = budget;
        try (Cursor cursor = disk.scan(KeyRange.all())) {
            complete = cursor.next() == null;
        }
        budget.join();
    }

    public StoreSpec<S> spec() {
        return spec;
    }

    /** Binds a key serde to this store's changelog. */
    public <K> TopicCodec<K> codec(Serde<K> serde) {
        return new TopicCodec<>(serde, changelog);
    }

    /** The key's slot, loaded from disk if need be. */
    public CacheEntry<S> slot(byte[] key) {
        CacheEntry<S> slot = slots.get(key);
        if (slot != null) {
            slot.recent = true;
            return slot;
        }
        byte[] stored = complete ? null : disk.get(key);
        slot = new CacheEntry<>(key);
        if (stored != null) {
            slot.bytes = RowLayout.value(stored);
            slot.timestamp = RowLayout.timestamp(stored);
            slot.logged = true;
        }
        return admit(slot);
    }

    /** The row's value, for the caller to keep. */
    public @Nullable S read(CacheEntry<S> slot) {
        S object = slot.object;
        if (object != null && Immutables.test(object)) {
            return object;
        }
        byte[] bytes = serialized(slot);
        if (bytes == null) {
            return null;
        }
        S copy = codec.read(bytes.clone());
        if (copy != null && Immutables.test(copy)) {
            slot.object = copy;
        }
        return copy;
    }

    /** The cache's own object, to be changed in place or replaced, and then passed to {@link #update}. */
    public @Nullable S edit(CacheEntry<S> slot) {
        if (slot.object == null && slot.bytes != null) {
            slot.object = codec.read(slot.bytes.clone());
        }
        S object = slot.object;
        if (object != null && !Immutables.test(object)) {
            // Should the caller fail half-way, the cache and the changelog must still agree.
            update(slot, object, slot.timestamp);
        }
        return object;
    }

    /** Sets a row to an object that nobody else holds, or deletes it. */
    public void update(CacheEntry<S> slot, @Nullable S value, long timestamp) {
        if (timestamp < 0) {
            throw new IllegalArgumentException(
                    "Store " + spec.name() + " cannot keep the negative timestamp " + timestamp);
        }
        slot.object = value;
        slot.bytes = null;
        slot.timestamp = timestamp;
        if (!slot.dirty) {
            slot.dirty = true;
            dirty.add(slot);
            dirtyWeight += slot.weight;
        }
    }

    /** Sets a row to a value that the caller may go on using, or deletes it. */
    public void write(CacheEntry<S> slot, @Nullable S value, long timestamp) {
        if (value == null || value instanceof Long) {
            update(slot, value, timestamp);
            return;
        }
        byte[] bytes = codec.write(value);
        update(slot, Immutables.test(value) ? value : null, timestamp);
        slot.bytes = bytes;
        dirtyWeight += reweigh(slot);
    }

    public @Nullable StoredRow<S> get(byte[] key) {
        return stored(slot(key));
    }

    /** As {@link #write}, without reading the old row from disk. */
    public void put(byte[] key, @Nullable S value, long timestamp) {
        CacheEntry<S> slot = slots.get(key);
        if (slot != null) {
            write(slot, value, timestamp);
            return;
        }
        slot = new CacheEntry<>(key);
        slot.logged = !complete;
        // Admitted only once written: were the write to fail, an empty slot would hide the row on disk.
        write(slot, value, timestamp);
        dirtyWeight += reweigh(slot);
        admit(slot);
    }

    /**
     * The first rows of a range, uncommitted changes included. It seeks on disk and steps over deleted rows, so a
     * caller that consumes a range from its start should remember how far it has come.
     */
    public List<StoredRow<S>> scan(KeyRange range, int limit) {
        List<StoredRow<S>> rows = new ArrayList<>();
        Iterator<CacheEntry<S>> changes = uncommitted(range).values().iterator();
        int direction = range.isReversed() ? -1 : 1;
        try (Cursor cursor = disk.scan(range)) {
            Entry entry = cursor.next();
            CacheEntry<S> change = changes.hasNext() ? changes.next() : null;
            while (rows.size() < limit) {
                if (entry != null
                        && (change == null || direction * Arrays.compareUnsigned(entry.key(), change.key()) < 0)) {
                    rows.add(new StoredRow<>(
                            entry.key(),
                            codec.read(RowLayout.value(entry.value())),
                            RowLayout.timestamp(entry.value())));
                    entry = cursor.next();
                } else if (change != null) {
                    StoredRow<S> row = stored(change);
                    if (row != null) {
                        rows.add(row);
                    }
                    if (entry != null && Arrays.equals(entry.key(), change.key())) {
                        entry = cursor.next();
                    }
                    change = changes.hasNext() ? changes.next() : null;
                } else {
                    break;
                }
            }
        }
        return rows;
    }

    /** The slots changed in the open epoch, in the order of their first change. */
    public List<CacheEntry<S>> changed() {
        return dirty;
    }

    /** Roughly the heap that the open epoch's changes hold; zero if there are none. */
    public long changedBytes() {
        return dirtyWeight;
    }

    /**
     * Turns the open epoch's changes into changelog records. The previous epoch must be on disk. A row that cannot be
     * serialized, or is too large, is reported and falls back to its committed value.
     */
    public Collection<OutputRecord> seal(int partition, int maxBytes, BiConsumer<byte[], Exception> onFailure) {
        PackedRecords records = new PackedRecords();
        for (CacheEntry<S> slot : dirty) {
            slot.dirty = false;
            slot.cause = null;
            if (!slot.exists() && !slot.logged) {
                continue;
            }
            try {
                OutputRecord record =
                        new OutputRecord(changelog, partition, slot.timestamp, slot.key(), serialized(slot), null);
                records.add(record.requireWithin(maxBytes));
                slot.inFlight = true;
                slot.logged = slot.exists();
                reweigh(slot);
                if (slot.object != null && Immutables.test(slot.object)) {
                    slot.bytes = null;
                }
            } catch (Exception e) {
                slots.remove(slot);
                forget(slot);
                complete = false;
                onFailure.accept(slot.key(), e);
            }
        }
        inFlight = dirty;
        dirty = new ArrayList<>();
        dirtyWeight = 0;
        ordered = null;
        return records;
    }

    /** Notes that the sealed epoch is on disk. */
    public void committed() {
        for (CacheEntry<S> slot : inFlight) {
            slot.inFlight = false;
            // Deleted rows would otherwise fill the cache of a store whose keys come and go.
            if (!slot.dirty && !slot.exists() && slot.weight > 0) {
                slots.remove(slot);
                forget(slot);
            }
        }
        inFlight = List.of();
    }

    /**
     * Evicts while all caches together are over their budget. A store may outgrow its share while others leave theirs
     * unused, but always keeps a quarter of it. Slots are invalid afterwards.
     */
    public void trim() {
        settleCharge();
        long target = Math.max(budget.share() / 4, weight - budget.excess());
        int evictable = slots.size() - dirty.size() - inFlight.size();
        if (weight > target && evictable > slots.size() / 8) {
            slots.sweep(this::evict, () -> weight <= target);
            settleCharge();
        }
    }

    public void close() {
        budget.charge(-charged);
        budget.leave();
    }

    private boolean evict(CacheEntry<S> slot) {
        boolean keep = slot.dirty || slot.inFlight || slot.recent;
        slot.recent = false;
        if (!keep) {
            forget(slot);
        }
        return !keep;
    }

    private void forget(CacheEntry<S> slot) {
        weight -= slot.weight;
        slot.weight = 0;
        complete &= !slot.exists();
    }

    private CacheEntry<S> admit(CacheEntry<S> slot) {
        slots.add(slot);
        reweigh(slot);
        return slot;
    }

    /** Takes an object to be twice the size of its serialized form, and gives the growth. */
    private int reweigh(CacheEntry<S> slot) {
        int growth = SLOT_OVERHEAD + slot.key().length + (slot.bytes == null ? 0 : 3 * slot.bytes.length) - slot.weight;
        slot.weight += growth;
        weight += growth;
        return growth;
    }

    private void settleCharge() {
        if (weight != charged) {
            budget.charge(weight - charged);
            charged = weight;
        }
    }

    private byte @Nullable [] serialized(CacheEntry<S> slot) {
        if (slot.bytes == null && slot.object != null) {
            slot.bytes = codec.write(slot.object);
        }
        return slot.bytes;
    }

    private @Nullable StoredRow<S> stored(CacheEntry<S> slot) {
        S value = read(slot);
        return value == null ? null : new StoredRow<>(slot.key(), value, slot.timestamp);
    }

    private NavigableMap<byte[], CacheEntry<S>> uncommitted(KeyRange range) {
        NavigableMap<byte[], CacheEntry<S>> index = ordered;
        if (index == null) {
            index = new TreeMap<>(Arrays::compareUnsigned);
            for (CacheEntry<S> slot : inFlight) {
                if (slot.inFlight) {
                    index.put(slot.key(), slot);
                }
            }
            ordered = index;
            orderedDirty = 0;
        }
        for (; orderedDirty < dirty.size(); orderedDirty++) {
            index.put(dirty.get(orderedDirty).key(), dirty.get(orderedDirty));
        }
        byte[] from = range.from();
        byte[] to = range.to();
        if (from != null && to != null && Arrays.compareUnsigned(from, to) >= 0) {
            return Collections.emptyNavigableMap();
        }
        index = from == null ? index : index.tailMap(from, true);
        index = to == null ? index : index.headMap(to, false);
        return range.isReversed() ? index.descendingMap() : index;
    }
}
