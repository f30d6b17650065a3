package io.fluxstreams.internal.operator.join;

import io.fluxstreams.error.Phase;
import io.fluxstreams.internal.format.TopicCodec;
import io.fluxstreams.internal.format.ValueFormat;
import io.fluxstreams.internal.operator.RepartitionWriter.Addressed;
import io.fluxstreams.internal.operator.SecondKeyTopic;
import io.fluxstreams.internal.operator.join.ForeignKeyMessages.Action;
import io.fluxstreams.internal.operator.join.ForeignKeyMessages.Request;
import io.fluxstreams.internal.operator.join.ForeignKeyMessages.Response;
import io.fluxstreams.internal.operator.table.RowChange;
import io.fluxstreams.internal.operator.table.TableLookup;
import io.fluxstreams.internal.plan.Downstream;
import io.fluxstreams.internal.plan.Operator;
import io.fluxstreams.internal.plan.OperatorContext;
import io.fluxstreams.internal.store.CacheEntry;
import io.fluxstreams.internal.store.CachedStore;
import io.fluxstreams.internal.store.StoredRow;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.state.KeyRange;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The right half of a foreign-key join. It responds to requests, and notifies every subscriber of a right row when that
 * row changes. Notifications go out in pages, between which epochs can commit, so a row may have any number of
 * subscribers.
 *
 * <p>Values are in the format {@link ValueFormat#SUBSCRIPTIONS}. A subscription is under {@code 0x01}, the length of
 * the right key (big-endian int32), the right key and the left key. Its value is the left row's partition (int32) if the
 * request gave one, and otherwise empty. While subscribers are being notified,
 * {@code 0x02} and the right key hold the key of the last subscription notified, with the change's timestamp.
 *
 * <p>The key {@code 0x00} is never written here. A later release that changes the keys puts its version there.
 */
public final class ForeignKeySubscriptions<K, F, R> implements Operator<F, Request>, Operator.Sweepable {
    private static final byte[] FORMAT = {0};
    private static final byte SUBSCRIPTION = 1;
    private static final byte PROGRESS = 2;
    private static final int PAGE = 64;
    private static final byte[] EMPTY = {};

    private final OperatorContext context;
    private final Downstream<K, Response> downstream;
    private final CachedStore<byte[]> store;
    private final TableLookup<F, R> rights;
    private final TopicCodec<K> requestedLeftKeys;
    private final TopicCodec<K> sharedLeftKeys;
    private final boolean keysMayClash;
    private final boolean hasSentFill;
    private final TopicCodec<F> rightKeys;
    private final TopicCodec<R> rightValues;

    /** For the left keys in this store: one of the two above, as {@link SecondKeyTopic} decides. */
    private TopicCodec<K> leftKeys;

    public ForeignKeySubscriptions(OperatorContext context, ForeignKeyJoin<K, ?, F, R> join, TableLookup<F, R> rights) {
        this.context = context;
        this.downstream = context.downstream();
        this.store = context.store(join.subscriptions());
        this.rights = rights;
        this.hasSentFill = context.fillCount(join.responseTopic(context)) != 0;
        this.requestedLeftKeys = join.leftKeyCodec(context);
        this.sharedLeftKeys = join.sharedLeftKeyCodec(context);
        this.keysMayClash = join.keysMayClash();
        this.leftKeys = sharedLeftKeys;
        this.rightKeys = join.rightKeyCodec(context);
        this.rightValues = join.rightValueCodec(context);
    }

    /** The parents are the requests and the right table. */
    @Override
    public Operator<?, ?> input(int parent) {
        return parent == 0 ? this : (Operator<F, RowChange<R>>) this::rightChanged;
    }

    @Override
    public void start() {
        // Read only so that the serde can refuse a store of a later version.
        store.read(store.entry(FORMAT));
        int fillCount = hasSentFill ? Response.BEFORE_A_FILL : 0;
        if (keysMayClash && SecondKeyTopic.adopt(store, SUBSCRIPTION, EMPTY)) {
            leftKeys = requestedLeftKeys;
        }
        for (StoredRow<byte[]> progress : store.scan(KeyRange.prefix(new byte[] {PROGRESS}), Integer.MAX_VALUE)) {
            F key = store.decode(
                    rightKeys, Arrays.copyOfRange(progress.key(), 1, progress.key().length), progress.key());
            continueLater(StreamRecord.of(key, null, progress.timestamp()), progress.key(), fillCount);
        }
    }

    /** Whether a key of the store says that subscribers have yet to be notified, which no fill does for them. */
    public static boolean isProgress(byte[] key) {
        return key[0] == PROGRESS;
    }

    @Override
    public void accept(StreamRecord<F, Request> record) {
        handle(record, true);
    }

    @Override
    public void acceptApplied(StreamRecord<F, Request> record) {
        handle(record, false);
    }

    private void handle(StreamRecord<F, Request> record, boolean changesStore) {
        F key = Objects.requireNonNull(record.key());
        Request request = Objects.requireNonNull(record.value());
        byte[] rightKey = rightKeys.write(key);
        byte[] leftKey = keysMayClash ? leftKeys.write(leftKeyOf(request)) : request.leftKey();
        if (changesStore) {
            byte[] address = request.action() == Action.SUBSCRIBE ? addressOf(request) : null;
            store.put(subscriptionKey(rightKey, leftKey), address, record.timestamp());
        }
        if (request.action() != Action.UNSUBSCRIBE) {
            TableLookup.Found<R> row = rights.get(key);
            Response response = new Response(
                    true,
                    rightKey,
                    row == null ? null : rightValues.write(row.value()),
                    request.leftPartition(),
                    request.fillCount());
            downstream.forward(record.with(leftKeys.read(leftKey), response)
                    .withTimestamp(Math.max(record.timestamp(), row == null ? 0 : row.timestamp())));
        }
    }

    /** Responds to the subscription under a key of the store, as if it had just been made. */
    @Override
    public void passOn(int source, byte[] key) {
        StoredRow<byte[]> subscription = key[0] == SUBSCRIPTION ? store.get(key) : null;
        if (subscription == null) {
            return;
        }
        int start = 1 + Integer.BYTES;
        int end = start + ByteBuffer.wrap(key).getInt(1);
        byte[] rightKey = Arrays.copyOfRange(key, start, end);
        TableLookup.Found<R> row = rights.get(store.decode(rightKeys, rightKey.clone(), key));
        downstream.forward(StreamRecord.of(
                store.decode(leftKeys, Arrays.copyOfRange(key, end, key.length), key),
                new Response(
                        true,
                        rightKey,
                        row == null ? null : rightValues.write(row.value()),
                        partitionOf(subscription),
                        0),
                Math.max(subscription.timestamp(), row == null ? 0 : row.timestamp())));
    }

    /** A request that 0.1.0 left unread has its left key under the shared name. */
    private K leftKeyOf(Request request) {
        try {
            return requestedLeftKeys.read(request.leftKey());
        } catch (RuntimeException e) {
            try {
                return sharedLeftKeys.read(request.leftKey());
            } catch (RuntimeException underSharedName) {
                throw e;
            }
        }
    }

    private void rightChanged(StreamRecord<F, RowChange<R>> record) {
        RowChange<R> change = Objects.requireNonNull(record.value());
        if (change.before() == null && change.after() == null) {
            return;
        }
        byte[] rightKey = rightKeys.write(Objects.requireNonNull(record.key()));
        byte[] last = notifyPage(record, change.after(), rightKey, null, 0);
        if (last != null) {
            // If notifications of an earlier change are still going out, this change replaces it.
            byte[] progressKey = ByteBuffer.allocate(1 + rightKey.length)
                    .put(PROGRESS)
                    .put(rightKey)
                    .array();
            store.put(progressKey, last, record.timestamp());
            continueLater(record.withValue(null), progressKey, 0);
        }
    }

    private void continueLater(StreamRecord<F, ?> cause, byte[] progressKey, int fillCount) {
        F key = Objects.requireNonNull(cause.key());
        byte[] rightKey = Arrays.copyOfRange(progressKey, 1, progressKey.length);
        context.defer(() -> {
            CacheEntry<byte[]> progress = store.entry(progressKey);
            byte[] after = store.read(progress);
            if (after == null) {
                return false;
            }
            byte[] last = null;
            try {
                TableLookup.Found<R> row = rights.get(key);
                R value = row == null ? null : row.value();
                last = notifyPage(cause.withTimestamp(progress.timestamp()), value, rightKey, after, fillCount);
            } catch (Exception e) {
                context.fail(cause, Phase.PROCESSING, e);
            }
            store.write(progress, last, progress.timestamp());
            return last != null;
        });
    }

    /**
     * Notifies the next page of subscribers. Returns the key of the last subscription, or null if no more can follow.
     */
    private byte @Nullable [] notifyPage(
            StreamRecord<F, ?> cause, @Nullable R row, byte[] rightKey, byte @Nullable [] after, int fillCount) {
        byte[] prefix = subscriptionKey(rightKey, EMPTY);
        KeyRange all = KeyRange.prefix(prefix);
        List<StoredRow<byte[]>> page = store.scan(after == null ? all : all.after(after), PAGE);
        if (page.isEmpty()) {
            return null;
        }
        byte[] rightRow = row == null ? null : rightValues.write(row);
        for (StoredRow<byte[]> subscription : page) {
            byte[] leftKey = Arrays.copyOfRange(subscription.key(), prefix.length, subscription.key().length);
            int partition = partitionOf(subscription);
            downstream.forward(cause.with(
                    store.decode(leftKeys, leftKey, leftKey),
                    new Response(false, rightKey, rightRow, partition, fillCount)));
        }
        return page.size() < PAGE ? null : page.get(PAGE - 1).key();
    }

    private static int partitionOf(StoredRow<byte[]> subscription) {
        byte[] address = subscription.value();
        return address.length == 0 ? Addressed.BY_KEY : ByteBuffer.wrap(address).getInt();
    }

    private static byte[] addressOf(Request request) {
        return request.leftPartition() == Addressed.BY_KEY
                ? EMPTY
                : ByteBuffer.allocate(Integer.BYTES)
                        .putInt(request.leftPartition())
                        .array();
    }

    private static byte[] subscriptionKey(byte[] rightKey, byte[] leftKey) {
        return ByteBuffer.allocate(1 + Integer.BYTES + rightKey.length + leftKey.length)
                .put(SUBSCRIPTION)
                .putInt(rightKey.length)
                .put(rightKey)
                .put(leftKey)
                .array();
    }
}
