<?php

// Twig compiles two templates and renders a table. The argument is the number of pages.

require '/usr/share/php/Twig/autoload.php';

$twig = new Twig\Environment(new Twig\Loader\ArrayLoader([
    'layout' => '<title>{% block title %}{% endblock %}</title><main>{% block body %}{% endblock %}</main>',
    'orders' => <<<'TWIG'
        {% extends 'layout' %}
        {% macro price(cents) %}{{ (cents / 100)|number_format(2) }}{% endmacro %}
        {% block title %}{{ orders|length }} orders{% endblock %}
        {% block body %}
            {% for order in orders %}
                <tr class="{{ cycle(['odd', 'even'], loop.index0) }}">
                    <td>{{ order.customer|title }}</td><td>{{ order.tags|join(', ')|upper }}</td>
                    <td>{% if order.cents > 5000 %}{{ _self.price(order.cents) }}{% else %}small{% endif %}</td>
                </tr>
            {% endfor %}
        {% endblock %}
        TWIG,
]));
$orders = array_map(
    fn (int $i): array => ['customer' => "customer <$i>", 'tags' => ['new', "batch $i"], 'cents' => $i * 137],
    range(1, 100),
);
for ($page = $bytes = 0; $page < (int) $argv[1]; $page++) {
    $bytes += strlen($twig->render('orders', ['orders' => $orders]));
}
echo $bytes, "\n";
