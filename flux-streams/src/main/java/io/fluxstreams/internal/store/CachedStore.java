package io.fluxstreams.internal.store;

import io.fluxstreams.internal.format.CurrentKey;
import io.fluxstreams.internal.format.OutputRecord;
import io.fluxstreams.internal.format.PackedRecords;
import io.fluxstreams.internal.format.TopicCodec;
import io.fluxstreams.record.JsonSerde;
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
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.Executor;
import java.util.function.BiConsumer;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.utils.Bytes;
import org.jspecify.annotations.Nullable;

/**
 * A task's view of one store: committed rows on disk, under a cache of objects that holds everything uncommitted.
 *
 * <p>A changed row is serialized once, when the epoch is sealed, and cannot be evicted until that epoch is on disk.
 * Objects in the cache belong to the cache: a value that could change is copied, through the serde, on its way in or
 * out. Only {@link #edit} and {@link #update} skip the copy, so that an aggregate can be changed in place. A row that
 * is read again and again is copied by the {@link ValueCopier} instead, where that gives the same.
 *
 * <p>Called on the task's thread only. Key arrays are handed over and must not be changed afterwards.
 */
public final class CachedStore<S> {
    private static final int ENTRY_OVERHEAD = 112;

    /** Finding out whether a row can be copied costs about as much as decoding it this often. */
    private static final int DECODES_BEFORE_COPYING = 4;

    private final StoreSpec<S> spec;
    private final ByteStore disk;
    private final String changelog;
    private final TopicCodec<S> codec;
    private final CacheBudget.Account account;
    private final ByteMap<CacheEntry<S>> entries = new ByteMap<>();
    private List<CacheEntry<S>> dirty = new ArrayList<>();
    private List<CacheEntry<S>> inFlight = List.of();

    /** The uncommitted entries in key order. Built only when a scan needs it. */
    private @Nullable NavigableMap<byte[], CacheEntry<S>> sorted;

    private int sortedDirtyCount;

    /** Whether every row is in the cache, so that a miss need not ask the disk. */
    private boolean holdsAllRows;

    private long weight;
    private long accesses;
    private long dirtyWeight;
    private long writes;
    private int maxRowBytes = Integer.MAX_VALUE;

    /** The keys whose rows are serialized at every update, because they have once failed at a seal. */
    private Set<Bytes> checkedKeys = Set.of();

    private CurrentKey currentKey = new CurrentKey();

    /** @param mailbox runs an action on the task's thread, between records */
    public CachedStore(StoreSpec<S> spec, ByteStore disk, String changelog, CacheBudget budget, Executor mailbox) {
        this.spec = spec;
        this.disk = disk;
        this.changelog = changelog;
        this.codec = new TopicCodec<>(spec.serde(), changelog);
        try (Cursor cursor = disk.scan(KeyRange.all())) {
            holdsAllRows = cursor.next() == null;
        }
        account = budget.open(() -> mailbox.execute(this::trim));
    }

    public StoreSpec<S> spec() {
        return spec;
    }

    /**
     * Refuses an update that makes a row too large, where its bytes are at hand. For the given keys, every update is
     * serialized to find out.
     */
    public void checkUpdates(int maxBytes, Set<Bytes> keys) {
        maxRowBytes = maxBytes;
        checkedKeys = keys;
    }

    /** Deserializes the key or a part of the value of one of this store's rows. */
    public <T> T decode(TopicCodec<T> codec, byte[] bytes, byte[] key) {
        return UnreadableRowException.read(codec, bytes, spec.name(), key);
    }

    /** How many updates it has had. */
    public long writes() {
        return writes;
    }

    /** Lets the {@linkplain #codec codecs} that are made from now on reuse the bytes of the task's input. */
    public void setCurrentKey(CurrentKey key) {
        currentKey = key;
    }

    /** Binds a key serde to this store's changelog. The arrays that it gives must not be changed. */
    public <K> TopicCodec<K> codec(Serde<K> serde) {
        return TopicCodec.forKeys(serde, changelog, currentKey);
    }

    /** Binds a value serde to this store's changelog. */
    public <V> TopicCodec<V> valueCodec(Serde<V> serde) {
        return new TopicCodec<>(serde, changelog);
    }

    /** The key's entry, loaded from disk if need be. */
    public CacheEntry<S> entry(byte[] key) {
        accesses++;
        CacheEntry<S> entry = entries.get(key);
        if (entry != null) {
            entry.referenced = true;
            return entry;
        }
        byte[] stored = holdsAllRows ? null : disk.get(key);
        entry = new CacheEntry<>(key);
        if (stored != null) {
            entry.bytes = RowLayout.value(stored);
            entry.timestamp = RowLayout.timestamp(stored);
            entry.inChangelog = true;
        }
        return insert(entry);
    }

    /** Has the processor fetch the cached rows of these keys from memory, and returns how many there are. */
    public int prefetch(List<byte[]> keys) {
        return entries.prefetch(keys);
    }

    /** The row's value, for the caller to keep. */
    public @Nullable S read(CacheEntry<S> entry) {
        S object = entry.object();
        if (object != null && Immutables.test(object)) {
            return object;
        }
        if (object != null && entry.copyable) {
            return ValueCopier.copy(object);
        }
        byte[] bytes = serialized(entry);
        if (bytes == null) {
            return null;
        }
        S copy = decode(codec, bytes.clone(), entry.key());
        if (copy != null && Immutables.test(copy)) {
            entry.setObject(copy);
        } else if (copy != null && object == null && ++entry.decodes == DECODES_BEFORE_COPYING) {
            S original = decode(codec, bytes.clone(), entry.key());
            entry.copyable = ValueCopier.copiesFaithfully(original, copy);
            entry.setObject(entry.copyable ? original : null);
        }
        return copy;
    }

    /** The row's value as the store keeps it. The array must not be changed. */
    public byte @Nullable [] serialized(CacheEntry<S> entry) {
        S object = entry.bytes == null ? entry.object() : null;
        if (object != null) {
            byte[] bytes = codec.write(object);
            // A serializer may return an array of the object's own, which the next update would change during the
            // commit.
            entry.bytes = object instanceof Long || spec.serde() instanceof JsonSerde ? bytes : bytes.clone();
        }
        return entry.bytes;
    }

    /** The cache's own object, to be changed in place or replaced, and then passed to {@link #update}. */
    public @Nullable S edit(CacheEntry<S> entry) {
        if (isChecked(entry)) {
            return read(entry);
        }
        S object = entry.object();
        if (object == null && entry.bytes != null) {
            object = decode(codec, entry.bytes.clone(), entry.key());
            entry.setObject(object);
        }
        if (object != null && !Immutables.test(object)) {
            // Should the caller fail half-way, the cache and the changelog must still agree.
            set(entry, object, entry.timestamp);
        }
        return object;
    }

    /** Sets a row to an object that nobody else holds, or deletes it. */
    public void update(CacheEntry<S> entry, @Nullable S value, long timestamp) {
        if (!isChecked(entry)) {
            set(entry, value, timestamp);
            writes++;
            return;
        }
        byte[] bytes;
        try {
            bytes = value == null ? null : codec.write(value);
        } catch (Exception e) {
            throw new UnwritableRowException(spec.name(), e);
        }
        setSerialized(entry, value, bytes, timestamp);
    }

    private boolean isChecked(CacheEntry<S> entry) {
        return !checkedKeys.isEmpty() && checkedKeys.contains(Bytes.wrap(entry.key()));
    }

    private void set(CacheEntry<S> entry, @Nullable S value, long timestamp) {
        if (timestamp < 0 && timestamp != OutputRecord.NO_TIMESTAMP) {
            throw new IllegalArgumentException(
                    "Store " + spec.name() + " cannot keep the negative timestamp " + timestamp);
        }
        entry.setObject(value);
        entry.bytes = null;
        entry.copyable = false;
        entry.decodes = 0;
        entry.timestamp = timestamp;
        if (!entry.dirty) {
            entry.dirty = true;
            dirty.add(entry);
            dirtyWeight += entry.weight;
        }
    }

    /** Sets a row to a value that the caller may go on using, or deletes it. */
    public void write(CacheEntry<S> entry, @Nullable S value, long timestamp) {
        if (value == null || value instanceof Long) {
            update(entry, value, timestamp);
            return;
        }
        setSerialized(entry, value, codec.write(value), timestamp);
    }

    private void setSerialized(CacheEntry<S> entry, @Nullable S value, byte @Nullable [] bytes, long timestamp) {
        try {
            new OutputRecord(changelog, 0, timestamp, entry.key(), bytes, null).requireWithin(maxRowBytes);
        } catch (IllegalArgumentException e) {
            throw new UnwritableRowException(spec.name(), e);
        }
        set(entry, value != null && Immutables.test(value) ? value : null, timestamp);
        writes++;
        entry.bytes = bytes;
        dirtyWeight += updateWeight(entry);
    }

    public @Nullable StoredRow<S> get(byte[] key) {
        return toRow(entry(key));
    }

    /** As {@link #write}, without reading the old row from disk. */
    public void put(byte[] key, @Nullable S value, long timestamp) {
        accesses++;
        CacheEntry<S> entry = entries.get(key);
        if (entry != null) {
            write(entry, value, timestamp);
            return;
        }
        entry = new CacheEntry<>(key);
        entry.inChangelog = !holdsAllRows;
        // Inserted after the write: if that failed, an empty entry would hide the row on disk.
        write(entry, value, timestamp);
        dirtyWeight += updateWeight(entry);
        insert(entry);
    }

    /**
     * The first rows of a range, uncommitted changes included. It seeks on disk and steps over deleted rows, so a
     * caller that consumes a range from its start should remember how far it has come.
     */
    public List<StoredRow<S>> scan(KeyRange range, int limit) {
        return scan(range, limit, uncommitted(range).values().iterator());
    }

    /** As {@link #scan}, for a range that the caller knows to have no uncommitted change. It spares sorting the others. */
    public List<StoredRow<S>> scanUnchanged(KeyRange range, int limit) {
        return scan(range, limit, Collections.emptyIterator());
    }

    private List<StoredRow<S>> scan(KeyRange range, int limit, Iterator<CacheEntry<S>> changes) {
        List<StoredRow<S>> rows = new ArrayList<>();
        int direction = range.isReversed() ? -1 : 1;
        try (Cursor cursor = disk.scan(range)) {
            Entry onDisk = cursor.next();
            CacheEntry<S> change = changes.hasNext() ? changes.next() : null;
            while (rows.size() < limit) {
                if (onDisk != null
                        && (change == null || direction * Arrays.compareUnsigned(onDisk.key(), change.key()) < 0)) {
                    rows.add(new StoredRow<>(
                            onDisk.key(),
                            decode(codec, RowLayout.value(onDisk.value()), onDisk.key()),
                            RowLayout.timestamp(onDisk.value())));
                    onDisk = cursor.next();
                } else if (change != null) {
                    StoredRow<S> row = toRow(change);
                    if (row != null) {
                        rows.add(row);
                    }
                    if (onDisk != null && Arrays.equals(onDisk.key(), change.key())) {
                        onDisk = cursor.next();
                    }
                    change = changes.hasNext() ? changes.next() : null;
                } else {
                    break;
                }
            }
        }
        return rows;
    }

    /** The entries changed in the open epoch, in the order of their first change. */
    public List<CacheEntry<S>> changed() {
        return dirty;
    }

    /** Roughly the heap that the open epoch's changes hold; zero if there are none. */
    public long changedBytes() {
        return dirtyWeight;
    }

    /**
     * Turns the open epoch's changes into changelog records. The previous epoch must be on disk. A row that cannot be
     * serialized, or is too large, is reported and left out, and the epoch must then not be committed.
     */
    public Collection<OutputRecord> seal(int partition, int maxBytes, BiConsumer<byte[], Exception> onFailure) {
        PackedRecords records = new PackedRecords();
        for (CacheEntry<S> entry : dirty) {
            entry.dirty = false;
            entry.cause = null;
            if (!entry.exists() && !entry.inChangelog) {
                continue;
            }
            try {
                OutputRecord record =
                        new OutputRecord(changelog, partition, entry.timestamp, entry.key(), serialized(entry), null);
                records.add(record.requireWithin(maxBytes));
                entry.inFlight = true;
                entry.inChangelog = entry.exists();
                updateWeight(entry);
                S object = entry.object();
                if (object != null && Immutables.test(object)) {
                    entry.bytes = null;
                }
            } catch (Exception e) {
                entries.remove(entry);
                discharge(entry);
                holdsAllRows = false;
                onFailure.accept(entry.key(), e);
            }
        }
        inFlight = dirty;
        dirty = new ArrayList<>();
        dirtyWeight = 0;
        sorted = null;
        return records;
    }

    /** Notes that the sealed epoch is on disk. */
    public void committed() {
        for (CacheEntry<S> entry : inFlight) {
            entry.inFlight = false;
            // Deleted rows would otherwise fill the cache of a store whose keys come and go.
            if (!entry.dirty && !entry.exists() && entry.weight > 0) {
                entries.remove(entry);
                discharge(entry);
            }
        }
        inFlight = List.of();
    }

    /** Evicts as far as the {@link CacheBudget} asks. Entries that the caller holds are invalid afterwards. */
    public void trim() {
        account.report(weight, accesses);
        accesses = 0;
        long target = account.targetBytes();
        int evictable = entries.size() - dirty.size() - inFlight.size();
        if (weight > target && evictable > entries.size() / 8) {
            entries.sweep(this::evict, () -> weight <= target);
            account.report(weight, 0);
        }
    }

    public void close() {
        account.close();
    }

    private boolean evict(CacheEntry<S> entry) {
        boolean keep = entry.dirty || entry.inFlight || entry.referenced;
        entry.referenced = false;
        if (!keep) {
            discharge(entry);
        }
        return !keep;
    }

    private void discharge(CacheEntry<S> entry) {
        weight -= entry.weight;
        entry.weight = 0;
        holdsAllRows &= !entry.exists();
    }

    private CacheEntry<S> insert(CacheEntry<S> entry) {
        entries.add(entry);
        updateWeight(entry);
        return entry;
    }

    /** Estimates an object at twice the size of its serialized form. Returns the change in weight. */
    private int updateWeight(CacheEntry<S> entry) {
        int growth =
                ENTRY_OVERHEAD + entry.key().length + (entry.bytes == null ? 0 : 3 * entry.bytes.length) - entry.weight;
        entry.weight += growth;
        weight += growth;
        return growth;
    }

    private @Nullable StoredRow<S> toRow(CacheEntry<S> entry) {
        S value = read(entry);
        return value == null ? null : new StoredRow<>(entry.key(), value, entry.timestamp);
    }

    private NavigableMap<byte[], CacheEntry<S>> uncommitted(KeyRange range) {
        NavigableMap<byte[], CacheEntry<S>> index = sorted;
        if (index == null) {
            index = new TreeMap<>(Arrays::compareUnsigned);
            for (CacheEntry<S> entry : inFlight) {
                if (entry.inFlight) {
                    index.put(entry.key(), entry);
                }
            }
            sorted = index;
            sortedDirtyCount = 0;
        }
        for (; sortedDirtyCount < dirty.size(); sortedDirtyCount++) {
            index.put(dirty.get(sortedDirtyCount).key(), dirty.get(sortedDirtyCount));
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
