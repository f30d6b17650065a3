/**
 * Records as bytes on their way from and to the log, and the marks and layouts that several operators share. Not API.
 */
@NullMarked
package io.fluxstreams.internal.format;

import org.jspecify.annotations.NullMarked;
