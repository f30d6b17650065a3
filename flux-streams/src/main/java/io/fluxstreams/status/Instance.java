package io.fluxstreams.status;

import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A member of the application, as of the last rebalance.
 *
 * @param id an identifier that lasts as long as the instance's state directory
 * @param address its {@code application.server} setting, if it has one
 * @param local whether it is this instance
 * @param active the partitions that it owns, by table name
 * @param standby the partitions of which it keeps a standby copy, by table name
 */
public record Instance(
        String id,
        @Nullable String address,
        boolean local,
        Map<String, Set<Integer>> active,
        Map<String, Set<Integer>> standby) {}
