package io.fluxstreams.internal.kafka;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.format.CommittedOffset;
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

/** This instance's consumer in the application's group. An assigned partition stays paused until it has a feed. */
public final class GroupMember extends Poller {
    private static final Duration COMMIT_TIMEOUT = Duration.ofSeconds(2);

    /** A member's partitions, with the bytes that travel with them to or from the leader. */
    public record Share(Set<TopicPartition> partitions, byte[] data) {}

    /** Hears of the group, on the poll thread. */
    public interface Listener {
        /** A rebalance begins. Returns what to tell the leader. */
        byte[] joining();

        /** Turns what each member has into what it gets, both by member id. */
        Map<String, Share> lead(Map<String, Share> claims);

        /** Partitions go to another member once this returns. Until then the membership may commit them. */
        void revoked(Set<TopicPartition> partitions, Membership membership);

        /** Every partition may already be another member's. */
        void lost();

        /** A rebalance has ended, and the share is all that this member has now. */
        void assigned(Share share, Membership membership);

        void failed(Throwable cause);
    }

    private final Listener listener;
    private final Queue<Runnable> commits = new ConcurrentLinkedQueue<>();

    // The poll thread's.
    private boolean subscribed;
    private String memberId = "";
    private byte[] data = new byte[0];

    public GroupMember(Map<String, Object> properties, long budgetBytes, ClientMeters meters, Listener listener) {
        super(properties, budgetBytes, meters);
        this.listener = listener;
        properties.put("partition.assignment.strategy", GroupAssignor.class.getName());
        properties.put(GroupAssignor.MEMBER, this);
    }

    /** Joins for these topics, or joins again; leaves if there are none. On the poll thread, outside the listener. */
    public void subscribe(Set<String> topics) {
        boolean again = subscribed;
        subscribed = !topics.isEmpty();
        if (subscribed) {
            client().subscribe(topics, new Rebalances());
        } else {
            client().unsubscribe();
        }
        if (again) {
            rebalance("the topics changed");
        }
    }

    /** Asks the group to rebalance. */
    public void rebalance(String reason) {
        execute(() -> {
            if (subscribed) {
                client().enforceRebalance(reason);
            }
        });
    }

    /**
     * Commits offsets without a transaction. They are asked for on the poll thread, where ownership cannot change. The
     * result is false if it is worth trying again.
     */
    public CompletableFuture<Boolean> commit(Supplier<Map<TopicPartition, CommittedOffset>> offsets) {
        CompletableFuture<Boolean> result = new CompletableFuture<>();
        commits.add(() -> {
            try {
                result.complete(commitNow(offsets.get()));
            } catch (RuntimeException e) {
                result.completeExceptionally(explain(e));
            }
        });
        execute(this::runCommits);
        return result;
    }

    /** Holds the poll thread, in the listener, until something is done that may need {@link #commit}. */
    public void await(CompletableFuture<?> done) {
        while (!done.isDone()) {
            runCommits();
            LockSupport.parkNanos(this, 1_000_000);
        }
    }

    static Map<TopicPartition, OffsetAndMetadata> toCommit(Map<TopicPartition, CommittedOffset> offsets) {
        Map<TopicPartition, OffsetAndMetadata> result = new HashMap<>();
        offsets.forEach((partition, at) -> result.put(
                partition, new OffsetAndMetadata(at.offset(), at.unannounced().metadata())));
        return result;
    }

    Listener listener() {
        return listener;
    }

    byte[] joining() {
        stir();
        return listener.joining();
    }

    void received(byte[] assignmentData) {
        data = assignmentData;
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
        listener.failed(cause);
    }

    @Override
    FluxStreamsException explain(Throwable cause) {
        if (Causes.find(cause, FencedInstanceIdException.class) != null) {
            return new FluxStreamsException(
                    "Another instance has joined with this one's group.instance.id. Give each instance its own.",
                    cause);
        }
        if (Causes.find(cause, InconsistentGroupProtocolException.class) != null) {
            return new FluxStreamsException(
                    "The application's consumer group has members that are not Flux Streams instances. Stop them, or"
                            + " choose another application.id.",
                    cause);
        }
        return super.explain(cause);
    }

    private void runCommits() {
        for (Runnable commit = commits.poll(); commit != null; commit = commits.poll()) {
            commit.run();
        }
    }

    private boolean commitNow(Map<TopicPartition, CommittedOffset> offsets) {
        while (!offsets.isEmpty()) {
            try {
                client().commitSync(toCommit(offsets), COMMIT_TIMEOUT);
                return true;
            } catch (WakeupException meantForPoll) {
                // Committing the same offsets again does no harm.
            } catch (RebalanceInProgressException | CommitFailedException | RetriableException e) {
                return false;
            }
        }
        return true;
    }

    private final class Rebalances implements ConsumerRebalanceListener {
        @Override
        public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
            listener.revoked(Set.copyOf(partitions), membership());
            partitions.forEach(feeds::remove);
        }

        @Override
        public void onPartitionsLost(Collection<TopicPartition> partitions) {
            listener.lost();
            partitions.forEach(feeds::remove);
        }

        @Override
        public void onPartitionsAssigned(Collection<TopicPartition> added) {
            client().pause(added);
            // Any position keeps the client from looking for one. The feed seeks to the right one.
            added.forEach(partition -> client().seek(partition, 0));
            listener.assigned(new Share(Set.copyOf(client().assignment()), data), membership());
        }

        /** A new member id means that the group went on without this instance, whatever the client reported. */
        private Membership membership() {
            Membership current = new Membership(client().groupMetadata());
            if (!current.metadata.memberId().equals(memberId)) {
                memberId = current.metadata.memberId();
                listener.lost();
            }
            return current;
        }
    }
}
