/**
 * Reads between instances: the signed request for a page of a partition, its client and its route. Not API. Of this
 * module's packages it uses only {@code http}.
 */
@NullMarked
package io.fluxstreams.query.internal.peer;

import org.jspecify.annotations.NullMarked;
