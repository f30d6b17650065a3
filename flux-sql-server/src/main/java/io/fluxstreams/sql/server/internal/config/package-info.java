/** What the operator and a request may set, who may connect, and how a request is refused. */
@NullMarked
package io.fluxstreams.sql.server.internal.config;

import org.jspecify.annotations.NullMarked;
