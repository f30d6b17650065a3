/** The server's own Kafka clients. Their methods block, and fail with a refusal that a client can be shown. */
@NullMarked
package io.fluxstreams.sql.server.internal.kafka;

import org.jspecify.annotations.NullMarked;
