package io.fluxstreams.internal.kafka;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.format.CommittedOffset;
import io.fluxstreams.internal.store.MemoryBudget;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.apache.kafka.clients.consumer.CommitFailedException;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.FencedInstanceIdException;
import org.apache.kafka.common.errors.InconsistentGroupProtocolException;
import org.apache.kafka.common.errors.RebalanceInProgressException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.errors.WakeupException;

/** This instance's consumer in the application's group. An assigned partition stays paused until it has a reader. */
public final class GroupMember extends Poller {
    private static final Duration COMMIT_TIMEOUT = Duration.ofSeconds(2);

    /** A member's partitions, with the bytes that travel with them to or from the leader. */
    public record MemberData(Set<TopicPartition> partitions, byte[] data) {}

    /** The callbacks of the group protocol. Called on the poll thread. */
    public interface Listener {
        /** The brokers refuse a member unless the others give the same name. */
        String assignorName();

        /** A rebalance begins. Returns what to tell the leader. */
        byte[] onJoin();

        /** On the leader: turns the members' subscriptions into their assignments, both by member id. */
        Map<String, MemberData> assign(Map<String, MemberData> subscriptions);

        /** Partitions go to another member once this returns. Until then the membership may commit them. */
        void onRevoked(Set<TopicPartition> partitions, Membership membership);

        /** Every partition may already be another member's. */
        void onLost();

        /** A rebalance has ended, and the assignment has all the partitions of this member, not only new ones. */
        void onAssigned(MemberData assignment, Membership membership);

        void onFailure(Throwable cause);
    }

    private final Listener listener;
    private final Queue<Runnable> pendingCommits = new ConcurrentLinkedQueue<>();

    // Only the poll thread uses these.
    private boolean subscribed;
    private String memberId = "";
    private byte[] assignmentUserData = new byte[0];

    public GroupMember(Map<String, Object> properties, MemoryBudget budget, ClientMeters meters, Listener listener) {
        super(properties, budget, meters);
        this.listener = listener;
        properties.put("partition.assignment.strategy", GroupAssignor.class.getName());
        properties.put(GroupAssignor.MEMBER_CONFIG, this);
    }

    /** Joins for these topics, or joins again; leaves if there are none. On the poll thread, outside the listener. */
    public void subscribe(Set<String> topics) {
        boolean again = subscribed;
        subscribed = !topics.isEmpty();
        if (subscribed) {
            client().subscribe(topics, new RebalanceListener());
        } else {
            client().unsubscribe();
        }
        if (again) {
            requestRebalance("the topics changed");
        }
    }

    public void requestRebalance(String reason) {
        execute(() -> {
            if (subscribed) {
                client().enforceRebalance(reason);
            }
        });
    }

    /**
     * Commits offsets without a transaction. They are asked for on the poll thread, where ownership cannot change. Fails
     * with a {@link RetriableWriteException} if it is worth trying again.
     */
    public CompletableFuture<Void> commit(Supplier<Map<TopicPartition, CommittedOffset>> offsets) {
        CompletableFuture<Void> result = new CompletableFuture<>();
        pendingCommits.add(() -> {
            try {
                commitSync(offsets.get());
                result.complete(null);
            } catch (RebalanceInProgressException | CommitFailedException | RetriableException e) {
                result.completeExceptionally(
                        new RetriableWriteException(RetriableWriteException.Kind.STALE_MEMBERSHIP, e));
            } catch (RuntimeException e) {
                result.completeExceptionally(explain(e));
            }
        });
        execute(this::runPendingCommits);
        return result;
    }

    /** Blocks the poll thread inside a callback until the future is done, and serves {@link #commit} meanwhile. */
    public void await(CompletableFuture<?> done) {
        while (!done.isDone()) {
            runPendingCommits();
            LockSupport.parkNanos(this, 1_000_000);
        }
    }

    public static FluxStreamsException fencedInstance(Throwable cause) {
        return new FluxStreamsException(
                "Another instance has joined with this one's group.instance.id. Give each instance its own.", cause);
    }

    static Map<TopicPartition, OffsetAndMetadata> toKafkaOffsets(Map<TopicPartition, CommittedOffset> offsets) {
        Map<TopicPartition, OffsetAndMetadata> result = new HashMap<>();
        offsets.forEach((partition, at) -> result.put(partition, new OffsetAndMetadata(at.offset(), at.metadata())));
        return result;
    }

    Listener listener() {
        return listener;
    }

    byte[] subscriptionUserData() {
        markActive();
        return listener.onJoin();
    }

    void onAssignment(byte[] userData) {
        assignmentUserData = userData;
    }

    @Override
    boolean attach(TopicPartition partition) {
        return client().assignment().contains(partition);
    }

    @Override
    void detach(TopicPartition partition) {
        client().pause(List.of(partition));
    }

    @Override
    boolean beforePoll() {
        return subscribed;
    }

    @Override
    boolean mayDoze() {
        return true;
    }

    @Override
    void onFailure(Throwable cause) {
        listener.onFailure(cause);
    }

    @Override
    FluxStreamsException explain(Throwable cause) {
        if (Causes.find(cause, FencedInstanceIdException.class) != null) {
            return fencedInstance(cause);
        }
        if (Causes.find(cause, InconsistentGroupProtocolException.class) != null) {
            return new FluxStreamsException(
                    "The application's consumer group has members that are not Flux Streams instances, or that run a"
                            + " version which cannot run beside this one. Stop them, or choose another application.id.",
                    cause);
        }
        return super.explain(cause);
    }

    private void runPendingCommits() {
        for (Runnable commit = pendingCommits.poll(); commit != null; commit = pendingCommits.poll()) {
            commit.run();
        }
    }

    private void commitSync(Map<TopicPartition, CommittedOffset> offsets) {
        try {
            if (!offsets.isEmpty()) {
                client().commitSync(toKafkaOffsets(offsets), COMMIT_TIMEOUT);
            }
        } catch (WakeupException meantForPoll) {
            // Committing the same offsets again does no harm.
            commitSync(offsets);
        }
    }

    private final class RebalanceListener implements ConsumerRebalanceListener {
        @Override
        public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
            listener.onRevoked(Set.copyOf(partitions), membership());
            partitions.forEach(readers::remove);
        }

        @Override
        public void onPartitionsLost(Collection<TopicPartition> partitions) {
            listener.onLost();
            partitions.forEach(readers::remove);
        }

        @Override
        public void onPartitionsAssigned(Collection<TopicPartition> added) {
            client().pause(added);
            // Any position keeps the client from looking for one. The reader seeks to the right one.
            added.forEach(partition -> client().seek(partition, 0));
            listener.onAssigned(new MemberData(Set.copyOf(client().assignment()), assignmentUserData), membership());
        }

        /** A new member id means that the group went on without this instance, whatever the client reported. */
        private Membership membership() {
            Membership current = new Membership(client().groupMetadata());
            if (!current.metadata.memberId().equals(memberId)) {
                memberId = current.metadata.memberId();
                listener.onLost();
            }
            return current;
        }
    }
}
