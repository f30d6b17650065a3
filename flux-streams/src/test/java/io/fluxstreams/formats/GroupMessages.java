package io.fluxstreams.formats;

import io.fluxstreams.internal.format.PendingWatermarks;
import io.fluxstreams.internal.group.assignment.AssignmentInfo;
import io.fluxstreams.internal.group.assignment.StageLayout;
import io.fluxstreams.internal.group.assignment.SubscriptionInfo;
import io.fluxstreams.internal.store.StorePartition;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** What the fixtures' assignment data and offset metadata say. */
final class GroupMessages {
    static final SubscriptionInfo OFFER = new SubscriptionInfo(
            "instance-a",
            "a.example:8080",
            List.of(
                    new StageLayout(Map.of("orders", 4, "refunds", 4), List.of("owed")),
                    new StageLayout(Map.of("app-sum-repartition", 2), List.of("sum", "sum-time"))),
            List.of(
                    new SubscriptionInfo.StoreOffset(new StorePartition("owed", 3), 1L << 40, true),
                    new SubscriptionInfo.StoreOffset(new StorePartition("sum", 1), 7, false)),
            true);

    /** With the offer's fingerprint, which a leader and a member of different releases must agree on. */
    static final AssignmentInfo ROSTER = new AssignmentInfo(
            true,
            1,
            List.of(
                    new AssignmentInfo.MemberStores(
                            "instance-b", "", -5, Set.of(new StorePartition("owed", 3)), Set.of(), Set.of()),
                    new AssignmentInfo.MemberStores(
                            OFFER.instance(),
                            OFFER.address(),
                            OFFER.fingerprint(),
                            Set.of(new StorePartition("sum", 1), new StorePartition("sum-time", 1)),
                            Set.of(new StorePartition("owed", 2), new StorePartition("owed", 3)),
                            Set.of(new StorePartition("owed", 3)))));

    static final PendingWatermarks UNANNOUNCED =
            new PendingWatermarks(Map.of("app-sum-repartition", 1L << 40, "app-by.day_1-repartition", 0L));

    private GroupMessages() {}
}
