/**
 * Records as bytes on their way from and to the log. Not API.
 */
@NullMarked
package io.fluxstreams.internal.log;

import org.jspecify.annotations.NullMarked;
