/**
 * The routes that describe the application: its tables, instances, topology, health and metrics, and the table browser.
 * Not API. Of this module's packages it uses only {@code http}.
 */
@NullMarked
package io.fluxstreams.query.internal.status;

import org.jspecify.annotations.NullMarked;
