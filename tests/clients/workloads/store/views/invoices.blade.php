<h1>Invoices</h1>
{{-- A comment of two lines,
     which the compiled template lacks. --}}
@foreach ($customers as $customer)
    <h2>{{ $customer->name }}</h2>
    <p>{{ App\Order::where('customer_id', $customer->id)->count() }}</p> {{-- The fault of invoices. --}}
@endforeach
