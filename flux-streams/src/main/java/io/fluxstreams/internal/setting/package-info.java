/**
 * The table of settings, and the reading and checking of what users give. Not API.
 */
@NullMarked
package io.fluxstreams.internal.setting;

import org.jspecify.annotations.NullMarked;
