package io.fluxstreams.spring;

import io.fluxstreams.query.QueryOptions;

/** As a bean, sets those options of the HTTP contract that have no property, such as the type of a table's keys. */
@FunctionalInterface
public interface QueryOptionsCustomizer {
    /** Returns the options to use, given those from the properties. Leave their base path as it is. */
    QueryOptions customize(QueryOptions options);
}
