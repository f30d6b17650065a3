package io.fluxstreams.state;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Rows on the heap. A write builds the next immutable version and publishes it in one step. */
final class MemoryBackend implements Backend {
    private static final Version EMPTY = new Version(null, null);

    private volatile Version current = EMPTY;

    @Override
    public synchronized void write(Batch batch) {
        AvlTree rows = current.rows();
        PackedChanges changes = batch.changes();
        for (int change = 0; change < changes.count(); change++) {
            byte[] key = changes.key(change);
            byte[] value = changes.value(change);
            rows = value == null ? AvlTree.delete(rows, key) : AvlTree.put(rows, key, value);
        }
        byte[] checkpoint = batch.newCheckpoint();
        current = new Version(rows, checkpoint == null ? current.checkpoint() : checkpoint);
    }

    @Override
    public byte @Nullable [] get(byte[] key) {
        return current.get(key);
    }

    @Override
    public List<byte @Nullable []> getAll(List<byte[]> keys) {
        return current.getAll(keys);
    }

    @Override
    public Cursor scan(KeyRange range) {
        return current.scan(range);
    }

    @Override
    public byte @Nullable [] checkpoint() {
        return current.checkpoint();
    }

    @Override
    public Snapshot snapshot() {
        return current;
    }

    @Override
    public void close() {
        current = EMPTY;
    }

    private record Version(@Nullable AvlTree rows, byte @Nullable [] checkpoint) implements Snapshot {
        @Override
        public byte @Nullable [] get(byte[] key) {
            return AvlTree.get(rows, key);
        }

        @Override
        public List<byte @Nullable []> getAll(List<byte[]> keys) {
            return keys.stream().<byte @Nullable []>map(this::get).collect(Collectors.toList());
        }

        @Override
        public Cursor scan(KeyRange range) {
            return new TreeCursor(rows, range);
        }

        @Override
        public void close() {}
    }

    private static final class TreeCursor implements Cursor {
        /** The nodes still to visit, with the next on top. Each is followed by its subtree in the scan's direction. */
        private final Deque<AvlTree> path = new ArrayDeque<>();

        private final KeyRange range;

        TreeCursor(@Nullable AvlTree rows, KeyRange range) {
            this.range = range;
            descend(rows);
        }

        private void descend(@Nullable AvlTree root) {
            AvlTree tree = root;
            while (tree != null) {
                if (range.isBelow(tree.key())) {
                    tree = tree.right();
                } else if (range.isAbove(tree.key())) {
                    tree = tree.left();
                } else {
                    path.push(tree);
                    tree = range.isReversed() ? tree.right() : tree.left();
                }
            }
        }

        @Override
        public @Nullable Entry next() {
            AvlTree row = path.poll();
            if (row == null) {
                return null;
            }
            descend(range.isReversed() ? row.left() : row.right());
            return new Entry(row.key(), row.value());
        }

        @Override
        public void close() {
            path.clear();
        }
    }
}
