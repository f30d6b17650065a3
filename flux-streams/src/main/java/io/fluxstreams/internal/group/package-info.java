/** Membership in the consumer group, and the ownership of tasks that follows from it. Not API. */
@NullMarked
package io.fluxstreams.internal.group;

import org.jspecify.annotations.NullMarked;
