/**
 * HTTP itself: request targets, responses, problem documents, CORS, the host check and writing to Netty. Not API. It
 * knows no routes, and uses none of the other packages of this module.
 */
@NullMarked
package io.fluxstreams.query.internal.http;

import org.jspecify.annotations.NullMarked;
