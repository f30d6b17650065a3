package io.fluxstreams.samples.orders;

import static io.fluxstreams.samples.orders.OrderTopology.ORDERS;

import io.fluxstreams.FluxStreams;
import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.record.Receipt;
import io.fluxstreams.samples.orders.Order.InvalidField;
import io.fluxstreams.spring.ViewOf;
import io.fluxstreams.view.TableView;
import org.springframework.http.HttpStatus;
import org.springframework.http.ProblemDetail;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ServerWebInputException;
import reactor.core.publisher.Mono;
import tools.jackson.core.JacksonException;

/** Takes orders. One is accepted only once the brokers have it, so nothing that happens to this process can lose it. */
@RestController
final class OrderController {
    private final FluxStreams app;
    private final TableView<String, Customer> customers;

    OrderController(FluxStreams app, @ViewOf("customers") TableView<String, Customer> customers) {
        this.app = app;
        this.customers = customers;
    }

    @PostMapping("/orders")
    @ResponseStatus(HttpStatus.ACCEPTED)
    Mono<Receipt> place(@RequestBody Order order) {
        return customers
                .get(order.customer())
                .switchIfEmpty(Mono.error(OrderController::unknownCustomer))
                .then(app.send(ORDERS, order.customer(), order));
    }

    @ExceptionHandler
    ProblemDetail invalid(InvalidField error) {
        ProblemDetail problem = ProblemDetail.forStatusAndDetail(HttpStatus.BAD_REQUEST, error.getMessage());
        problem.setProperty("field", error.field);
        return problem;
    }

    @ExceptionHandler
    ProblemDetail unreadable(ServerWebInputException error) {
        for (Throwable cause = error; cause != null; cause = cause.getCause()) {
            if (cause instanceof InvalidField field) {
                return invalid(field);
            } else if (cause instanceof JacksonException json && !json.getPath().isEmpty()) {
                return invalid(Order.invalid(json.getPath().get(0).getPropertyName()));
            }
        }
        return ProblemDetail.forStatusAndDetail(
                HttpStatus.BAD_REQUEST, "The body must be a JSON object with a customer, a product and a quantity.");
    }

    @ExceptionHandler
    ProblemDetail unavailable(FluxStreamsException error) {
        return ProblemDetail.forStatusAndDetail(HttpStatus.SERVICE_UNAVAILABLE, error.getMessage());
    }

    private static InvalidField unknownCustomer() {
        return new InvalidField("customer", "must be one of the keys at /streams/tables/customers/rows");
    }
}
