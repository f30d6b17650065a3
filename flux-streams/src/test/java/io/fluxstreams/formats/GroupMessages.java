package io.fluxstreams.formats;

import io.fluxstreams.internal.assignment.Layout;
import io.fluxstreams.internal.assignment.Offer;
import io.fluxstreams.internal.assignment.Roster;
import io.fluxstreams.internal.assignment.Shard;
import io.fluxstreams.internal.log.UnannouncedTimes;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** What the fixtures' assignment data and offset metadata say. */
final class GroupMessages {
    static final Offer OFFER = new Offer(
            "instance-a",
            "a.example:8080",
            List.of(
                    new Layout(Map.of("orders", 4, "refunds", 4), List.of("owed")),
                    new Layout(Map.of("app-sum-repartition", 2), List.of("sum", "sum-time"))),
            List.of(
                    new Offer.Copy(new Shard("owed", 3), 1L << 40, true),
                    new Offer.Copy(new Shard("sum", 1), 7, false)),
            true);

    /** With the offer's fingerprint, which a leader and a member of different releases must agree on. */
    static final Roster ROSTER = new Roster(
            true,
            1,
            List.of(
                    new Roster.Seat("instance-b", "", -5, Set.of(new Shard("owed", 3)), Set.of(), Set.of()),
                    new Roster.Seat(
                            OFFER.instance(),
                            OFFER.address(),
                            OFFER.fingerprint(),
                            Set.of(new Shard("sum", 1), new Shard("sum-time", 1)),
                            Set.of(new Shard("owed", 2), new Shard("owed", 3)),
                            Set.of(new Shard("owed", 3)))));

    static final UnannouncedTimes UNANNOUNCED =
            new UnannouncedTimes(Map.of("app-sum-repartition", 1L << 40, "app-by.day_1-repartition", 0L));

    private GroupMessages() {}
}
